#include "support/prelude.h"
#include "support/terminal.h"

namespace test::name_styles {

const std::string kFull =
    "shop::load(std::vector<std::__cxx11::basic_string<char, std::char_traits<char>, "
    "std::allocator<char> >, std::allocator<std::__cxx11::basic_string<char, "
    "std::char_traits<char>, std::allocator<char> > > > const&)";
const std::string kPush =
    "std::vector<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >, "
    "std::allocator<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> "
    "> > >::clear()";

void write_input(Workspace& workspace) {
  workspace.write("in", fmt::format("main;{0};{1} 7\nmain;{0};main;{0} 5\n", kFull, kPush));
}

bool has_function(const Callgrind& graph, const std::string& name) {
  return std::ranges::count(graph.functions, name, &Callgrind::Function::name) == 1;
}

TEST_CASE("names: each style spells a function its own way, and files have the full one") {
  Workspace workspace;
  write_input(workspace);
  CHECK(has_function(to_callgrind(workspace, "in"), kPush));
  CHECK(has_function(to_callgrind(workspace, "--names full in"), kPush));
  CHECK(has_function(to_callgrind(workspace, "--names readable in"),
                     "std::vector<std::string>::clear"));
  CHECK(has_function(to_callgrind(workspace, "--names short in"), "std::vector::clear"));
  CHECK(workspace.inlinegrind("--names full --short-names in").status == 2);
}

TEST_CASE("names: only the outputs that a person looks at are readable unasked") {
  Workspace workspace;
  write_input(workspace);
  const std::string alone = workspace.convert("in -f xml");
  workspace.must(workspace.with_tool("kcachegrind", "") +
                 "DISPLAY=:none inlinegrind in --open -o opened -o a.svg -o a.xml -o other");
  CHECK_CONTAINS(workspace.read("opened"), "std::vector<std::string>::clear");
  CHECK_CONTAINS(workspace.read("a.svg"), "std::vector&lt;std::string&gt;::clear");
  CHECK_CONTAINS(workspace.read("other"), kPush);
  CHECK(workspace.read("a.xml") == alone);

  CHECK_CONTAINS(on_terminal(workspace, 120, "inlinegrind --no-pager -f report in"),
                 "std::vector<std::string>::clear");
  CHECK_LACKS(workspace.convert("-f report in"), "std::string");
}

TEST_CASE("names: a pattern matches every spelling") {
  Workspace workspace;
  write_input(workspace);
  for (const std::string pattern : {"^std::vector<std::string>::clear$", "^std::vector::clear$",
                                    "char_traits.*::clear\\(\\)$"}) {
    for (const std::string style : {"full", "readable", "short"}) {
      INFO(pattern, style);
      CHECK(to_folded(workspace, fmt::format("in --names {} --focus {}", style, quote(pattern)))
                .total() == 7);
    }
  }
}

TEST_CASE("names: a stand-in's mark comes first, and reads back") {
  Workspace workspace;
  write_input(workspace);
  const std::string stand_in = "[again] main (from shop::load)";
  CHECK(has_function(to_callgrind(workspace, "--names readable in"), stand_in));
  workspace.convert("in -o full");
  CHECK(has_function(to_callgrind(workspace, "--names readable full"), stand_in));

  workspace.write("cycle", "main;f;g 3\nmain;g;f 4\n");
  workspace.convert("cycle --names readable -o readable");
  CHECK_CONTAINS(workspace.read("readable"), "[again] f (calling g)");
  const Folded back = to_folded(workspace, "readable");
  CHECK(back.self("g") == 3);
  CHECK(back.self("f") == 4);
  CHECK_LACKS(back.text(), "again");
}

}  // namespace test::name_styles
