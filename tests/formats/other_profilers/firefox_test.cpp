#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::firefox {

struct Library {
  std::string build_id;
  std::string breakpad_id;
};

/// As samply writes it: three samples with these addresses in ./chain, the outermost first.
void write_samply(Workspace& workspace, const Library& library, std::uint64_t caller,
                  std::uint64_t leaf, const std::string& leaf_name = "0x1") {
  workspace.write("in.json",
                  fmt::format(R"({{"meta":{{"interval":1.0}},
    "libs":[{{"path":"{}","codeId":{},"breakpadId":"{}"}}],
    "threads":[{{"name":"chain","frameTable":{{"address":[{},{}],"func":[0,1]}},
      "funcTable":{{"name":[0,1],"resource":[0,0]}},"resourceTable":{{"lib":[0]}},
      "samples":{{"stack":[1,1,1],"time":[1,2,3]}},"stackTable":{{"prefix":[null,0],"frame":[0,1]}},
      "stringArray":["0x0","{}"]}}]}})",
                              workspace.path("chain"),
                              library.build_id.empty() ? "null" : '"' + library.build_id + '"',
                              library.breakpad_id, caller, leaf, leaf_name));
}

std::uint64_t base_of_chain(Workspace& workspace) {
  return to_number(words(workspace.must("readelf -lW chain | grep LOAD")).at(2));
}

const std::string kWhole = "chain;" + kChain + " 3\n";

TEST_CASE(
    "firefox: bare addresses gain names and inlined functions, however the file is laid out") {
  need_tools({"g++", "ld.lld"});
  for (const std::string flags : {"", "-no-pie", "-no-pie -fuse-ld=lld"}) {
    INFO(flags);
    Workspace workspace;
    const ChainAddresses at = build_chain(workspace, "g++ -O2 -g -Wl,--build-id " + flags);
    const std::uint64_t base = base_of_chain(workspace);
    const Library library{build_id_of(workspace, "chain")};
    write_samply(workspace, library, at.after_call - 1 - base, at.hot - base);
    CHECK(workspace.convert("-f folded in.json") == kWhole);
    check_chain(workspace, "in.json");

    // A file that is stored without the binary is resolved later.
    workspace.convert("--no-binaries in.json -o bare.pb.gz");
    workspace.convert("--no-binaries bare.pb.gz -o bare.xml");
    CHECK(workspace.convert("-f folded bare.xml") == kWhole);

    // The binary tells more than a name in the file does.
    write_samply(workspace, library, at.after_call - 1 - base, at.hot - base, "printed");
    CHECK(workspace.convert("-f folded in.json") == kWhole);
    CHECK(workspace.convert("--no-binaries -f folded in.json") == "chain;[chain];printed 3\n");

    if (!contains(flags, "lld")) continue;
    // For so small a program of lld's, samply gives file offsets.
    const Strings code = words(workspace.must("readelf -lW chain | grep 'LOAD.* R E'"));
    const std::uint64_t shift = to_number(code.at(2)) - to_number(code.at(1));
    REQUIRE(shift != base);
    write_samply(workspace, library, at.after_call - 1 - shift, at.hot - shift);
    CHECK(workspace.convert("-f folded in.json") == kWhole);
  }
}

TEST_CASE("firefox: a frame that a tail call took away is restored") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "tail_calls.c", "chain");
  const std::vector<Instruction> main = disassemble(workspace, "chain", "main");
  const auto call = std::ranges::find_if(
      main, [](const Instruction& one) { return contains(one.text, "<handle_big>"); });
  REQUIRE(call != main.end());
  write_samply(workspace, {build_id_of(workspace, "chain")}, call->next - 1,
               symbols_of(workspace, "chain").at("checksum").start);
  CHECK(workspace.convert("-f folded in.json") == "chain;main;handle_big;checksum 3\n");
}

TEST_CASE("firefox: another build is not used, with or without a build id") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace, "g++ -O2 -g -Wl,--build-id=none");
  workspace.must("objcopy -O binary -j .text chain text");
  const std::string text = workspace.read("text");
  std::array<unsigned, 16> hash{};
  for (std::size_t index = 0; index < text.size() && index < 4096; ++index)
    hash.at(index % 16) ^= static_cast<unsigned char>(text[index]);
  std::string id;
  for (const int index : {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15})
    id += fmt::format("{:02X}", hash.at(index));
  write_samply(workspace, {"", id + "0"}, at.after_call - 1, at.hot);
  CHECK(workspace.convert("-f folded in.json") == kWhole);

  for (const Library& other : {Library{"", std::string(33, '1')}, Library{"abcdef12", id + "0"}}) {
    write_samply(workspace, other, at.after_call - 1, at.hot);
    const Result result = workspace.inlinegrind("in.json -o out.pb.gz");
    CHECK_CONTAINS(result.err, "does not match");
    CHECK(workspace.convert("-f folded out.pb.gz") == "chain;[chain];[chain] 3\n");
  }
}

TEST_CASE("firefox: shared tables keep their names, lines, inlining, threads and times") {
  Workspace workspace;
  const std::string input = quoted_input("firefox-shared.json");
  const Result result = workspace.inlinegrind("-f folded --tid " + input);
  CHECK(result.out ==
        "helper-41/42;main 1\nmill-41/41;main;grind;turn 5\nmill-41/41;main;grind;turn;tick 2\n");
  CHECK_CONTAINS(result.err, "7 samples without a stack");

  const XmlProfile profile = to_xml(workspace, input);
  CHECK(profile.total("cpu") == 1'000'000);
  const XmlProfile::Sample& first = profile.samples.at(0);
  CHECK(first.location_ids.size() == 2);
  std::string places;
  for (const XmlProfile::Frame& frame : profile.frames(first))
    places += fmt::format("{}:{} ", frame.file, frame.line);
  CHECK(places == "mill.c:22 mill.c:12 mill.c:3 ");

  CHECK(to_folded(workspace, "--time 1.001,1.002 " + input).total() == 4);
  CHECK(to_folded(workspace, "--time 50%, " + input).text() ==
        to_folded(workspace, "--only-tid 42 " + input).text());
  CHECK_CONTAINS(workspace.convert("-f perf-script " + input), "helper  41/42 2.000000000:");
}

TEST_CASE("firefox: the Gecko format has processes, each with its own clock and libraries") {
  Workspace workspace;
  const std::string input = quoted_input("firefox-gecko.json");
  CHECK(workspace.convert("-f folded --addrs " + input) ==
        "Parent;Run task 1\nParent;Run task;draw 2\nWorker;[libmill.so <120>] 1\n");
  CHECK(workspace.convert("-f folded --time 1.0, " + input) == "Worker;[libmill.so] 1\n");
  const XmlProfile profile = to_xml(workspace, input);
  const XmlProfile::Frame leaf = profile.frames(profile.samples.at(0)).back();
  CHECK(leaf.file == "https://example.org/app.js");
  CHECK(leaf.line == 9);
}

TEST_CASE(
    "firefox: a cut file gives its whole threads, and a damaged one an error with its place") {
  Workspace workspace;
  const std::string whole = read_file(test_input("firefox-shared.json"));
  workspace.write("cut", whole.substr(0, whole.find("helper")));
  Result result = workspace.inlinegrind("-f folded cut");
  CHECK(parse_folded(result.out).total() == 7);
  CHECK_CONTAINS(result.err, "cut short");
  CHECK(workspace.inlinegrind("--strict -f folded cut").status == 1);

  workspace.write("cut", whole.substr(0, 300));
  result = workspace.inlinegrind("-f folded cut");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "offset 300: the file is cut short");

  for (const auto& [from, to, cause] :
       {std::tuple("[2, 2, null, 3]", "[2, 2, null, 4]", "stack 4 is used but not defined"),
        {"[0, 1, 1, 1]", "[0, 2, 1, 1]", "stack 2 is used but not defined"},
        {"[1, 4, 7, 2]", "[1, 4, 7]", "4 samples, but 3"},
        {"[1, 4, 7, 2]", "[1, 4 7, 2]", "the JSON is damaged"}}) {
    workspace.write("bad", replace_all(whole, from, to));
    result = workspace.inlinegrind("-f folded bad");
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, "bad: offset ");
    CHECK_CONTAINS(result.err, cause);
  }
}

}  // namespace test::firefox
