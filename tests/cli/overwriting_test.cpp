#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::cli_overwriting {

// `command` must be refused as bad usage, and leave `input` as it was.
void check_refused(Workspace& workspace, const std::string& command, const std::string& input) {
  const std::string before = workspace.read(input);
  const Result result = workspace.run(command);
  INFO(command, result.err);
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "would overwrite an input");
  CHECK((workspace.read(input) == before));
  CHECK(workspace.must("find . -name '.inlinegrind-*'").empty());
}

TEST_CASE("overwriting: no output replaces an input, by any name") {
  Workspace workspace;
  workspace.write("f", "main;work 7\n");
  workspace.write("g", "main;rest 1\n");
  workspace.must("ln -s f soft; ln f hard; ln -s . here");
  for (const std::string arguments :
       {"-o f - <f", "f -o soft", "soft -o f", "f -o hard", "f -o here/f", "g --base f -o f",
        "g --base - -o f <f", "g --kallsyms f -o f", "f -f folded >>f",
        "f -o /dev/stdout >>hard"}) {
    check_refused(workspace, "inlinegrind " + arguments, "f");
  }
}

TEST_CASE("overwriting: no output replaces the recorded program, or a file that was read for it") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  workspace.write("script", "./chain\n");
  check_refused(workspace, "inlinegrind --record -o ./chain -- ./chain", "chain");
  check_refused(workspace, "PATH=.:$PATH inlinegrind --record --keep chain -- chain", "chain");
  check_refused(workspace, "inlinegrind --record -o script -- sh script", "script");

  record(workspace, "--threads -g -o parts ./chain");
  const std::string part = "parts/" + lines(workspace.must("ls -S parts")).front();
  check_refused(workspace, "inlinegrind parts -o parts/data", "parts/data");
  check_refused(workspace, "inlinegrind parts -o " + part, part);
  check_refused(workspace, "inlinegrind parts -o chain", "chain");
  check_refused(workspace, "inlinegrind parts -f annotate -o chain.cpp", "chain.cpp");
  // A result may live beside the parts, and be replaced.
  workspace.convert("parts -o parts/result && inlinegrind parts -o parts/result");
}

TEST_CASE("overwriting: two outputs may not be one file") {
  Workspace workspace;
  workspace.write("in", "main;work 7\n");
  workspace.write("old.xml", "earlier");
  workspace.must("ln -s new.xml dangling; ln -s old.xml soft; ln old.xml hard; ln -s . here");
  for (const std::string outputs :
       {"-o new.xml -o dangling", "-o new.xml -o here/new.xml", "-o old.xml -o soft",
        "-o old.xml -o hard", "-o - -o -", "-o old.xml -o - >>hard"}) {
    const Result result = workspace.inlinegrind("in " + outputs);
    INFO(outputs);
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, "twice");
    CHECK(workspace.read("old.xml") == "earlier");
    CHECK_FALSE(workspace.exists("new.xml"));
  }
  CHECK(workspace.inlinegrind("in -o /dev/null -o /dev/null").status == 0);
}

// Does `change` to ./chain after the recording has been unwound, and before its names are resolved.
Result convert_while(Workspace& workspace, const std::string& change) {
  return workspace.run(fmt::format(R"(
    cp -p built chain; rm -f more; mkfifo more
    inlinegrind -j1 --weight samples -o out.folded perf.data more &
    exec 3>more
    {}
    echo 'other 1' >&3
    exec 3>&-
    wait $!)",
                                   change));
}

TEST_CASE("overwriting: a binary that is rewritten during a conversion is named") {
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  record(workspace, "--call-graph dwarf ./chain");
  workspace.must("cp -p chain built");
  for (const std::string change : {": >chain", "cp /bin/bash chain"}) {
    const Result result = convert_while(workspace, change);
    INFO(change);
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, workspace.path("chain") + ": the file was rewritten");
    CHECK(workspace.must("find . -name '.inlinegrind-*' -o -name out.folded").empty());
  }
  // A linker makes a new file, and the old one stays readable.
  CHECK(convert_while(workspace, "rm chain; cp /bin/bash chain").status == 0);
  check_all_work_in(parse_folded(workspace.read("out.folded")), kChain);
}

}  // namespace test::cli_overwriting
