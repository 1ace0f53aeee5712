#include "support/prelude.h"

// Files that release 1.0.0 stored must still open whole. It made those in inputs/release-1.0.0 from
// recorded.perf.txt there, with --no-binaries and:
//   stored.folded      --mark-inlines
//   threads.callgrind  --separate-threads
//   cycles.callgrind   --recursion cycles
// Never make them again. The expected values are read off recorded.perf.txt.
namespace test::stored_files {

const std::string kStacks =
    "server;main;handle;parse_[i];load<int, long>_[i] 700\n"
    "server;main;handle;read;schedule 50\n"
    "worker;start;[libbare.so] 9\n"
    "worker;start;descend;descend;descend 200\n"
    "worker;start;größe&<\"'> 5000000000\n";

const Strings kCallgrindFiles = {"stored.callgrind", "threads.callgrind", "cycles.callgrind"};

std::string stored(const std::string& name) {
  return " --no-binaries " + quoted_input("release-1.0.0/" + name);
}

TEST_CASE("release 1.0.0: its XML, pprof and folded files give the same stacks") {
  Workspace workspace;
  for (const std::string name : {"stored.xml", "stored.pprof", "stored.folded"}) {
    INFO(name);
    CHECK(workspace.convert("-f folded --mark-inlines" + stored(name)) == kStacks);
  }
}

TEST_CASE("release 1.0.0: its XML and pprof files keep threads, lines, addresses and events") {
  Workspace workspace;
  for (const std::string name : {"stored.xml", "stored.pprof"}) {
    INFO(name);
    CHECK(workspace.convert("-f folded --tid --kernel --srcline --addrs --weight samples" +
                            stored(name)) ==
          "server-100/100;main:server.c:90;handle:server.c:33;read;schedule_[k] 1\n"
          "server-100/100;main:server.c:90;handle:server.c:40;parse:parse.c:21;"
          "load<int, long>:util.h:7 1\n"
          "worker-100/101;start;[libbare.so <3010>] 1\n"
          "worker-100/101;start;descend;descend;descend 1\n"
          "worker-100/101;start;größe&<\"'> 1\n");
    CHECK(workspace.convert("-f folded --event-filter faults" + stored(name)) ==
          "server;main;handle 3\n");
  }
}

TEST_CASE("release 1.0.0: its callgrind files give the same stacks") {
  // A call graph tells neither what was inlined nor how deep a recursion went.
  const std::string stacks =
      replace_all(replace_all(kStacks, "_[i]", ""), ";descend;descend ", " ");
  Workspace workspace;
  for (const std::string& name : kCallgrindFiles) {
    INFO(name);
    CHECK(workspace.convert("-f folded" + stored(name)) == stacks);
    CHECK(workspace.convert("-f folded --event-filter faults" + stored(name)) ==
          "server;main;handle 3\n");
  }
}

TEST_CASE("release 1.0.0: its callgrind files keep events, calls, lines and addresses") {
  Workspace workspace;
  for (const std::string& name : kCallgrindFiles) {
    INFO(name);
    const Callgrind profile = to_callgrind(workspace, stored(name));
    CHECK(profile.events == Strings{"cycles", "cycles_samples", "faults", "faults_samples"});
    CHECK(profile.summary == Callgrind::Costs{5000000959, 5, 3, 1});
    const Callgrind::Call call = profile.calls("main", "handle").at(0);
    CHECK(call.costs == Callgrind::Costs{750, 2, 3, 1});
    CHECK(call.count == 2);
    CHECK(fmt::format("{}:{}", call.at.file, call.at.line) == "/src/server.c:90");
    CHECK(profile.cost_by_address("/libbare.so").at(0x3010) == 9);
  }
}

}  // namespace test::stored_files
