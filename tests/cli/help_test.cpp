#include "support/prelude.h"

namespace test::cli_help {

TEST_CASE("help: three examples come first, then the options in groups") {
  Workspace workspace;
  std::size_t examples = 0;
  std::size_t groups = 0;
  std::string previous;
  for (const std::string& line : lines(workspace.convert("--help"))) {
    CHECK(line.size() <= 100);
    if (groups == 0 && line.starts_with("  inlinegrind")) {
      ++examples;
    }
    if (trim(line).starts_with('-') && previous.ends_with(':') && !previous.starts_with(' ')) {
      ++groups;
    }
    previous = line;
  }
  CHECK(examples == 3);
  CHECK(groups >= 4);
}

TEST_CASE("help: a mistyped option or format gets the nearest right one") {
  Workspace workspace;
  const std::map<std::string, std::string> suggestions = {
      {"--fromat folded", "--format"}, {"--no-inlines", "--no-inline"},
      {"--topdown", "--top-down"},     {"--normalise", "--normalize"},
      {"--hdie=x", "--hide"},          {"-f foldde", "folded"},
      {"-f calgrind", "callgrind"},    {"-f prof", "pprof"}};
  for (const auto& mistake : suggestions) {
    INFO(mistake.first);
    const Result result = workspace.inlinegrind(mistake.first);
    CHECK(result.status == 2);
    const std::size_t question = result.err.find("id you mean");
    REQUIRE(question != std::string::npos);
    CHECK_CONTAINS(split(result.err.substr(question), '?').front(), mistake.second);
  }
  CHECK_LACKS(workspace.inlinegrind("--zzzzzzzzzz").err, "id you mean");
}

}  // namespace test::cli_help
