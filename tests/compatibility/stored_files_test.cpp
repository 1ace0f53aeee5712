#include "support/prelude.h"

// Files that a release stored must still open whole. Commit bbbd1aa made those in
// inputs/release-1.0.0, and commit 889cc83 those in inputs/commit-889cc83, both from
// release-1.0.0/recorded.perf.txt, with --no-binaries and:
//   stored.folded       --mark-inlines
//   threads.callgrind   --separate-threads
//   cycles.callgrind    --recursion cycles
//   readable.callgrind  --names readable
//   compared.json       --base, with the same file
//   waits.*             --wall, from waits.perf.txt
// Never make them again. The expected values are read off the two recordings.
namespace test::stored_files {

const std::string kStacks =
    "server;main;handle;parse_[i];load<int, long>_[i] 700\n"
    "server;main;handle;read;schedule 50\n"
    "worker;start;[libbare.so] 9\n"
    "worker;start;descend;descend;descend 200\n"
    "worker;start;größe&<\"'> 5000000000\n";

// The paths of these files of both releases.
Strings of_both(const Strings& names) {
  Strings paths;
  for (const std::string directory : {"release-1.0.0/", "commit-889cc83/"}) {
    for (const std::string& name : names) paths.push_back(directory + name);
  }
  return paths;
}

const Strings kCallgrindFiles =
    of_both({"stored.callgrind", "threads.callgrind", "cycles.callgrind"});

std::string stored(const std::string& path) { return " --no-binaries " + quoted_input(path); }

TEST_CASE("stored files: XML, pprof and folded files give the same stacks") {
  Workspace workspace;
  for (const std::string& name : of_both({"stored.xml", "stored.pprof", "stored.folded"})) {
    INFO(name);
    CHECK(workspace.convert("-f folded --mark-inlines" + stored(name)) == kStacks);
  }
}

TEST_CASE("stored files: XML and pprof files keep threads, lines, addresses and events") {
  Workspace workspace;
  for (const std::string& name : of_both({"stored.xml", "stored.pprof"})) {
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

TEST_CASE("stored files: callgrind files give the same stacks") {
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

TEST_CASE("stored files: callgrind files keep events, calls, lines and addresses") {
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

TEST_CASE("stored files: perf-script text keeps its stacks, threads and times") {
  Workspace workspace;
  const std::string file = stored("commit-889cc83/stored.perf-script");
  CHECK(workspace.convert("-f folded" + file) == replace_all(kStacks, "_[i]", ""));
  CHECK(workspace.convert("-f folded --tid --time 10.000002,10.000004" + file) ==
        "server-100/100;main;handle;read;schedule 50\n"
        "worker-100/101;start;descend;descend;descend 200\n");
  CHECK(workspace.convert("-f folded --event-filter faults" + file) == "server;main;handle 3\n");
}

TEST_CASE("stored files: the stand-ins among readable names are understood") {
  Workspace workspace;
  const Folded folded = to_folded(workspace, stored("commit-889cc83/readable.callgrind"));
  CHECK(folded.self("worker;start;descend") == 200);
  CHECK(folded.total() == 5000000959);
}

TEST_CASE("stored files: elapsed time keeps its waits in every format") {
  Workspace workspace;
  for (const std::string format : {"callgrind", "xml", "pprof", "perf-script", "folded"}) {
    INFO(format);
    CHECK(workspace.convert("-f folded --event-filter " +
                            std::string(format == "folded" ? "samples" : "wall") +
                            stored("commit-889cc83/waits." + format)) ==
          "app;main;fetch;[blocked] 30000000\napp;main;parse 10000000\n");
  }
}

TEST_CASE("stored files: JSON still has every field of version 1, with the same value") {
  need_tools({"python3"});
  Workspace workspace;
  workspace.write("missing.py", R"(
import json, sys
def missing(old, new, path):
    if isinstance(old, dict):
        return [m for key in old for m in missing(old[key], new.get(key, 'absent'), path + [key])]
    if isinstance(old, list) and len(old) == len(new):
        return [m for pair in zip(old, new) for m in missing(*pair, path)]
    return [] if old == new or path == ['warnings'] else [(path, old, new)]
print(missing(*(json.load(open(name, encoding='utf-8')) for name in sys.argv[1:]), []))
)");
  const std::string recording = quoted_input("release-1.0.0/recorded.perf.txt");
  for (const auto& [name, options] : std::map<std::string, std::string>{
           {"stored.json", ""}, {"compared.json", " --base " + recording}}) {
    workspace.convert("--no-binaries -o now.json " + recording + options);
    CHECK(workspace.must("python3 missing.py " + quoted_input("commit-889cc83/" + name) +
                         " now.json") == "[]\n");
  }
}

}  // namespace test::stored_files
