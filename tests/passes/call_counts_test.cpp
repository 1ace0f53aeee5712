#include "support/prelude.h"

namespace test::passes_call_counts {

// main calls a 3 times and b 5 times. Those call f 30 and 10 times, and f calls g 800 times.
const std::string kGraph =
    "events: Ir\nfl=a.c\n"
    "fn=main\n1 1\ncfn=a\ncalls=3 10\n2 310\ncfn=b\ncalls=5 20\n3 110\n"
    "fn=a\n10 10\ncfn=f\ncalls=30 30\n11 300\n"
    "fn=b\n20 10\ncfn=f\ncalls=10 30\n21 100\n"
    "fn=f\n30 200\ncfn=g\ncalls=800 40\n31 200\n"
    "fn=g\n40 200\n";

std::uint64_t count_of(const Callgrind& graph, const std::string& caller,
                       const std::string& callee) {
  std::uint64_t count = 0;
  for (const Callgrind::Call& call : graph.calls(caller, callee)) count += call.count;
  return count;
}

TEST_CASE("call counts: a call graph keeps them through filters") {
  Workspace workspace;
  CHECK(
      count_of(to_callgrind(workspace, quoted_input("call-counts.callgrind") + " --ignore nothing"),
               "main", "f") == 300);

  workspace.write("in.cg", kGraph);
  const Callgrind without_b = to_callgrind(workspace, "in.cg --ignore ^b$");
  CHECK(count_of(without_b, "main", "a") == 3);
  CHECK(count_of(without_b, "a", "f") == 30);
  CHECK(count_of(without_b, "f", "g") == 600);

  const Callgrind only_g = to_callgrind(workspace, "in.cg --focus ^g$");
  CHECK(count_of(only_g, "main", "b") == 5);
  CHECK(only_g.function("f").times_called == 40);

  const Callgrind hidden = to_callgrind(workspace, "in.cg --hide ^f$");
  CHECK(count_of(hidden, "a", "g") == 600);
  CHECK(count_of(hidden, "b", "g") == 200);
  CHECK(count_of(hidden, "main", "a") == 3);
}

TEST_CASE("call counts: those of a comparison are the current profile's") {
  Workspace workspace;
  workspace.write("new.cg", kGraph);
  workspace.write("old.cg", replace_all(kGraph, "calls=800", "calls=7"));
  for (const std::string filter : {"", " --ignore nothing"})
    CHECK(count_of(to_callgrind(workspace, "new.cg --base old.cg" + filter), "f", "g") == 800);
}

TEST_CASE("call counts: entries into a hidden function go on both sides, and no other cost does") {
  Workspace workspace;
  CHECK(to_folded(workspace, quoted_input("entries-event.callgrind") + " --hide ^f$").text() ==
        "main 10\n");

  workspace.write("counted.cg",
                  "events: Ir entries\nfn=main\n1 5 1\ncfn=f\ncalls=3 5\n2 9 3\nfn=f\n5 9 3\n");
  const Callgrind diff = to_callgrind(workspace, "counted.cg --base counted.cg --hide ^f$");
  CHECK(diff.total(diff.column("entries_before")) == 1);
  CHECK(diff.total(diff.column("entries_after")) == 1);
  CHECK(diff.total(diff.column("Ir_before")) == 14);
}

TEST_CASE("compare: each call graph's cost is shared among callers by its own calls") {
  Workspace workspace;
  const auto graph = [](int from_a) {
    return fmt::format(
        "events: Ir\nfn=a\ncfn=f\ncalls=1 1\n1 {}\nfn=b\ncfn=f\ncalls=1 1\n1 50\nfn=f\n1 {}\n",
        from_a, from_a + 50);
  };
  workspace.write("old.cg", graph(50));
  workspace.write("new.cg", graph(150));
  CHECK(workspace.convert("-f folded new.cg --base old.cg") == "a;f 50 150\nb;f 50 50\n");
}

}  // namespace test::passes_call_counts
