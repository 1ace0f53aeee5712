// Which source text may be shown. The page, the source listing and annotate share one rule.
#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::source_text_rule {

// What `format` shows of `arguments`; for a page, its data. `directory` is the working directory.
Result shown(Workspace& workspace, const std::string& format, const std::string& arguments,
             const std::string& directory = ".") {
  const Result result = workspace.run(fmt::format(
      "cd {} && inlinegrind -f {} -o - {}{}", directory, format, arguments,
      format == "html" ? R"( | grep -oP 'id="data">\K[^<]*' | base64 -d | gunzip)" : ""));
  INFO(result.err);
  REQUIRE(result.status == 0);
  return result;
}

// Checks each of the three formats, and that they give `reason` if the text is left out.
void check_text(Workspace& workspace, const std::string& arguments, const std::string& text,
                const std::string& reason = "", const std::string& directory = ".") {
  for (const std::string format : {"html", "source", "annotate"}) {
    const Result result = shown(workspace, format, arguments, directory);
    INFO(format, " ", arguments, "\n", result.err);
    CHECK(contains(result.out, text) == reason.empty());
    CHECK_CONTAINS(result.err, reason);
  }
}

void write_profile_of(Workspace& workspace, const Strings& files) {
  std::string text = "events: Ir\n";
  for (std::size_t index = 0; index < files.size(); ++index)
    text += fmt::format("fl={}\nfn=helper{}\n1 30\n", files[index], index);
  workspace.write("work/in.callgrind", text);
}

const std::string kHotText = "// the hot line";

TEST_CASE("source text: a profile cannot ask for what is not a source file") {
  Workspace workspace;
  workspace.write("work/id_rsa", "SECRET\n");
  workspace.write("work/.env", "SECRET\n");
  workspace.must("ln -s id_rsa work/key.c && ln -s /proc/self/environ work/env.h");
  workspace.must("mkfifo work/pipe.c");
  for (const std::string file : {"id_rsa", ".env", "key.c", "pipe.c"}) {
    write_profile_of(workspace, {file});
    check_text(workspace, "in.callgrind", "SECRET", "not a source file", "work");
  }
  for (const std::string file : {"/proc/self/environ", "env.h"}) {
    write_profile_of(workspace, {file});
    check_text(workspace, "in.callgrind", "PATH=", "not a source file", "work");
  }
}

TEST_CASE("source text: without a binary's word, a file must lie where the user points") {
  Workspace workspace;
  workspace.write("work-2/settings.py", "SECRET = 1\n");
  workspace.must("mkdir work && ln -s ../work-2/settings.py work/main.c");
  const std::string elsewhere = workspace.path("work-2");
  for (const std::string& file :
       Strings{elsewhere + "/settings.py", "../work-2/settings.py", "main.c"}) {
    write_profile_of(workspace, {file});
    check_text(workspace, "in.callgrind", "SECRET", "outside the working directory", "work");
  }
  write_profile_of(workspace, {elsewhere + "/settings.py"});
  check_text(workspace, workspace.path("work/in.callgrind"), "SECRET", "outside", "/");
  check_text(workspace, "work/in.callgrind", "SECRET");
  check_text(workspace, "in.callgrind --mine=" + elsewhere, "SECRET", "", "work");
  check_text(workspace, fmt::format("in.callgrind --source-map {0}={0}", elsewhere), "SECRET", "",
             "work");
}

TEST_CASE("source text: a binary vouches for the files that it names, and for no others") {
  Workspace workspace;
  workspace.write("settings.py", std::string(200, '\n').insert(0, "SECRET = 1"));
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.must("mkdir work && inlinegrind -o in.pb.gz -o in.xml -o in.cg");
  for (const std::string input : {"perf.data", "in.pb.gz", "in.xml", "in.cg"})
    check_text(workspace, "../" + input, kHotText, "", "work");
  workspace.write("work/in.cg", replace_all(workspace.read("in.cg"), "chain.cpp", "settings.py"));
  const Result result = shown(workspace, "html", "in.cg", "work");
  CHECK_LACKS(result.out, "SECRET");
  CHECK_CONTAINS(result.err, "no binary at hand names it");
}

TEST_CASE("source text: the page's note says where every file came from") {
  Workspace workspace;
  for (const std::string file : {"work/a.c", "work/lib/b.c", "other/c.c"})
    workspace.write(file, "int x;\n");
  write_profile_of(workspace, {"a.c", "lib/b.c", "/old/c.c"});
  CHECK_CONTAINS(shown(workspace, "html", "in.callgrind --source-map /old=../other", "work").err,
                 fmt::format("source text from {}, 2 files under {}/;", workspace.path("other/c.c"),
                             workspace.path("work")));
}

TEST_CASE("source text: DWARF's checksum decides, whatever the times say") {
  need_tools({"clang++"});
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace, "clang++ -O2 -gdwarf-5 -no-pie"));
  workspace.convert("-o in.pb.gz -o in.cg");
  const Strings inputs = {"perf.data", "in.pb.gz", "in.cg"};
  workspace.must("touch -d tomorrow chain.cpp");
  for (const std::string& input : inputs) check_text(workspace, input, kHotText);
  workspace.must("sed -i '1i // new' chain.cpp && touch -d yesterday chain.cpp");
  for (const std::string& input : inputs) check_text(workspace, input, kHotText, "checksum");
}

TEST_CASE("source text: without a checksum, a file must be no newer than its binary") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.must("touch -r chain -d '+0.01 second' chain.cpp");
  check_text(workspace, "perf.data", kHotText);
  workspace.must("touch -r chain -d '+1 second' chain.cpp && touch -d tomorrow perf.data");
  check_text(workspace, "perf.data", kHotText, "newer than the build of chain");
}

TEST_CASE("source text: a stored profile has its costs by number once the source was rebuilt") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  workspace.must("touch -d '-2 hours' chain.cpp && touch -d '-1 hour' chain");
  construct_chain_recording(workspace, addresses);
  workspace.convert("-o in.pb.gz -o in.xml -o in.cg");
  const std::uint64_t number = line_of(workspace.path("chain.cpp"), kHotText);
  const Strings inputs = {"in.pb.gz", "in.xml", "in.cg"};

  // Another build, of the same text.
  workspace.must("g++ -O1 -g chain.cpp -o chain");
  for (const std::string& input : inputs) check_text(workspace, input, kHotText);

  // The stored files are then copied, which makes them the newest.
  workspace.must("sed -i '1i // new' chain.cpp && g++ -O2 -g chain.cpp -o chain && touch in.*");
  for (const std::string& input : inputs)
    check_text(workspace, input, kHotText, "newer than the build");
  CHECK_CONTAINS(workspace.convert("-f source in.pb.gz"), fmt::format("100.0% {:5}\n", number));
}

TEST_CASE("source text: another tool's profile goes by its own time") {
  Workspace workspace;
  workspace.write("work/a.c", "int edited;\n");
  write_profile_of(workspace, {"a.c"});
  check_text(workspace, "in.callgrind", "edited", "", "work");
  workspace.must("touch -d yesterday work/in.callgrind");
  check_text(workspace, "in.callgrind", "edited", "newer than the recording", "work");
}

TEST_CASE("source text: a file of 100 MB takes little memory") {
  need_tools({"python3"});
  Workspace workspace;
  workspace.must(
      "(head -c 50M /dev/zero | tr '\\0' '\\n'; head -c 50M /dev/zero | tr '\\0' x; "
      "printf '\\nint last;\\n') >big.c");
  workspace.write("in.callgrind",
                  fmt::format("events: Ir\nfl=big.c\nfn=f\n{} 30\n", (50 << 20) + 2));
  workspace.write("small.callgrind", "events: Ir\nfl=none.c\nfn=f\n1 30\n");
  const std::uint64_t least = workspace.peak_kilobytes("-f source -o listing small.callgrind");
  CHECK(workspace.peak_kilobytes("-f source -o listing in.callgrind") < least + 20'000);
  CHECK_CONTAINS(workspace.read("listing"), "int last;");
  CHECK(workspace.read("listing").size() < 5000);
}

TEST_CASE("source map: --mine and --hide-file take a directory by either of its names") {
  Workspace workspace;
  construct_chain_recording(
      workspace, build_chain(workspace, "g++ -O2 -g -no-pie -ffile-prefix-map=$PWD=/build/x"));
  for (const std::string options :
       {"--source-map /build/x=$PWD --mine=$PWD", "--source-map /build/x=$PWD --mine=/build/x",
        "--source-map /build/x=. --mine=$PWD"}) {
    CHECK(to_folded(workspace, options).text() == "chain;" + kChain + " 1\n");
    CHECK_CONTAINS(shown(workspace, "html", options).out, "\"ownCode\":\"what lies under");
  }
  for (const std::string pattern : {"^/build/x/", "^/moved/"}) {
    CHECK_FALSE(to_folded(workspace, "--source-map /build/x=/moved --hide-file " + pattern)
                    .mentions("work"));
  }
}

}  // namespace test::source_text_rule
