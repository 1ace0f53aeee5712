#include "support/prelude.h"

namespace test::folded_reader {

TEST_CASE("folded reader: repeated stacks add up and names may hold blanks and digits") {
  Workspace workspace;
  workspace.write("in", "main;2 operator new;f 3\r\n\r\nmain;g 4\r\nmain;2 operator new;f 10");
  CHECK(to_folded(workspace, "in").text() == "main;2 operator new;f 13\nmain;g 4\n");
}

TEST_CASE("folded reader: a stack takes no more from the line before than they share") {
  const Strings stacks = {"a;b;c", "a;b;cd", "a;b;c;d", "a;bc", "a;b", "a", "ab;b", "x;b;c"};
  std::string text;
  for (const std::string& one : stacks) {
    for (const std::string& other : stacks) text += fmt::format("{} 1\n{} 1\n", one, other);
  }
  Workspace workspace;
  workspace.write("in", text);
  const Folded folded = to_folded(workspace, "in");
  CHECK(folded.stacks.size() == stacks.size());
  for (const std::string& stack : stacks) CHECK(folded.stacks.at(stack) == 2 * stacks.size());
}

TEST_CASE("folded reader: marks of inlined functions survive a round trip") {
  Workspace workspace;
  workspace.write("in", "main;helper_[i];work 3\n");
  CHECK(workspace.convert("-f folded --mark-inlines in") == workspace.read("in"));
  CHECK(workspace.convert("-o - -f pprof in | inlinegrind -f folded --mark-inlines -") ==
        workspace.read("in"));
}

TEST_CASE("folded reader: a bad line is a loss that gives its number") {
  for (const std::string bad : {"main;no_weight", "main;f 99999999999999999999999", "main;f 1x"}) {
    INFO(bad);
    Workspace workspace;
    workspace.write("bad.folded", "main;a 1\nmain;b 2\nmain;c 3\n" + bad + "\nmain;d 4\n");
    const Result result = workspace.inlinegrind("-f folded bad.folded");
    CHECK(result.status == 0);
    CHECK(result.out == "main;a 1\nmain;b 2\nmain;c 3\nmain;d 4\n");
    CHECK_CONTAINS(result.err, "warning: bad.folded: line 4: \"" + bad + "\"");
    CHECK(workspace.inlinegrind("--strict -f folded bad.folded").status == 1);
  }
}

TEST_CASE("folded reader: the two columns of a comparison are refused, with a remedy that works") {
  Workspace workspace;
  workspace.write("diff.folded", "main;f 10 3\nmain;stub 12 0 4\n");
  const Result result = workspace.inlinegrind("-f folded diff.folded");
  CHECK(result.status == 1);
  REQUIRE(contains(result.err, "sed "));
  workspace.must(trim(result.err.substr(result.err.find("sed "))) + " diff.folded >after.folded");
  CHECK(to_folded(workspace, "after.folded").text() == "main;f 3\nmain;stub_12 4\n");
}

TEST_CASE("folded reader: weights whose sum does not fit never wrap silently") {
  Workspace workspace;
  const std::string line = "main;f 9000000000000000000\n";
  workspace.write("big.folded", line + line + line);
  const Result result = workspace.inlinegrind("-f folded big.folded");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "error: big.folded: line 2: costs overflow");
}

}  // namespace test::folded_reader
