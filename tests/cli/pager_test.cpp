#include "support/prelude.h"

namespace test::cli_pager {

// Folded stacks in the order in which they are written.
std::string folded_lines(int count) {
  std::string text;
  for (int line = 0; line < count; ++line) text += fmt::format("main;f{:03} 1\n", line);
  return text;
}

// What a terminal of 24 rows shows of `inlinegrind ARGUMENTS` for so many lines of output.
std::string screen_of(Workspace& workspace, int count, const std::string& pager,
                      const std::string& arguments = "") {
  need_tools({"script"});
  workspace.write("in", folded_lines(count));
  workspace.write("commands",
                  fmt::format("stty rows 24 cols 80\nPAGER={} inlinegrind -q -f folded in {}",
                              quote(pager), arguments));
  return replace_all(workspace.must("SHELL=/bin/sh script -qefc 'bash commands' /dev/null"), "\r",
                     "");
}

TEST_CASE("pager: only what is longer than the terminal goes through it") {
  Workspace workspace;
  const std::string pager = "sed 's/^/paged /'";
  CHECK(screen_of(workspace, 23, pager) == folded_lines(23));
  CHECK(screen_of(workspace, 24, pager) == replace_all(folded_lines(24), "main", "paged main"));
  CHECK(screen_of(workspace, 99, pager, "--no-pager") == folded_lines(99));
  CHECK(screen_of(workspace, 99, "") == folded_lines(99));
  CHECK(screen_of(workspace, 99, pager, "| cat") == folded_lines(99));
}

TEST_CASE("pager: quitting early is no failure, and a missing pager loses nothing") {
  Workspace workspace;
  CHECK(screen_of(workspace, 99, "head -n 1", "-o - -o copy") == folded_lines(1));
  CHECK(workspace.read("copy") == folded_lines(99));
  CHECK(screen_of(workspace, 99, "nonesuch").ends_with(folded_lines(99)));
}

}  // namespace test::cli_pager
