#include "support/pprof.h"
#include "support/prelude.h"

// Small files that stand for huge profiles.
namespace test::expansion {

// The function `name` at location 1, inlined into itself to `lines` frames, and at location 2.
Message deeply_inlined(unsigned lines, const std::string& name = "f") {
  Message profile;
  profile.message(1, Message().number(1, 1).number(2, 1)).bytes(6, "").bytes(6, "n").bytes(6, name);
  profile.message(5, Message().number(1, 1).number(2, 2));
  Message location = Message().number(1, 1);
  for (unsigned line = 1; line <= lines; ++line) {
    location.message(4, Message().number(1, 1).number(2, line));
  }
  profile.message(4, location);
  return profile.message(4, Message().number(1, 2).message(4, Message().number(1, 1)));
}

Message sample(const std::vector<std::uint64_t>& stack) {
  return Message().packed(1, stack).packed(2, {1});
}

void check_refused(const std::string& bytes, const std::string& limit) {
  Workspace workspace;
  workspace.write("in", bytes);
  const Result result = workspace.run("gzip -1 in && inlinegrind -o out.cg in.gz");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "limit of " + limit);
}

TEST_CASE("expansion: inlined functions count towards the depth of a stack") {
  check_refused(
      deeply_inlined(1000).message(2, sample(std::vector<std::uint64_t>(100'000, 1))).str(),
      "100000");
  Workspace workspace;
  workspace.write("in", deeply_inlined(1000).message(2, sample({1, 1, 2})).str());
  CHECK(split(workspace.convert("-f folded in"), ';').size() == 2001);
}

TEST_CASE("expansion: many stacks that are each within the limit are refused together") {
  Message profile = deeply_inlined(1000);
  for (std::size_t roots = 1; roots <= 200; ++roots) {
    std::vector<std::uint64_t> stack(99, 1);
    stack.insert(stack.end(), roots, 2);
    profile.message(2, sample(stack));
  }
  check_refused(profile.str(), "1024 MiB");
}

TEST_CASE("expansion: a long name that is used very often is refused") {
  const std::string name(100'000, 'x');
  check_refused(
      deeply_inlined(1000, name).message(2, sample(std::vector<std::uint64_t>(50, 1))).str(),
      "1024 MiB");
}

TEST_CASE("expansion: XML with too many elements is refused before it is parsed") {
  std::string text = "<profile version=\"1\">";
  text.append(9'000'000, '<');
  check_refused(text, "1024 MiB");
}

}  // namespace test::expansion
