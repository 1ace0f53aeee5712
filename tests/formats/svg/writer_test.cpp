#include <map>
#include <pugixml.hpp>
#include <regex>

#include "support/prelude.h"
#include "support/script_text.h"

namespace test::svg_writer {

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  bool is_rounded = false;
  bool is_dashed = false;
  std::string fill;
  std::string texture;
  std::string label;
  Strings tooltip;
};

// By the first line of their tooltips. xmllint must accept the picture.
std::multimap<std::string, Box> boxes_of(Workspace& workspace, const std::string& arguments) {
  need_tools({"xmllint"});
  workspace.convert("-o out.svg " + arguments);
  CHECK(workspace.must("xmllint --noout out.svg 2>&1").empty());
  pugi::xml_document document;
  REQUIRE(document.load_file(workspace.path("out.svg").c_str()));
  CHECK(document.select_nodes("//script").empty());
  std::multimap<std::string, Box> boxes;
  for (const pugi::xpath_node& found : document.select_nodes("/svg/g[title]")) {
    const pugi::xml_node shape = found.node().child("rect");
    const Strings tooltip = lines(found.node().child_value("title"));
    boxes.emplace(tooltip.at(0),
                  Box{shape.attribute("x").as_double(), shape.attribute("y").as_double(),
                      shape.attribute("width").as_double(), shape.attribute("rx").as_double() > 5,
                      !shape.attribute("stroke-dasharray").empty(), shape.attribute("fill").value(),
                      shape.next_sibling("rect").attribute("fill").value(),
                      found.node().child_value("text"), tooltip});
  }
  return boxes;
}

Box only(const std::multimap<std::string, Box>& boxes, const std::string& name) {
  REQUIRE_MESSAGE(boxes.count(name) == 1, name);
  return boxes.find(name)->second;
}

TEST_CASE("svg: boxes are as wide as their costs and lie under their callers") {
  Workspace workspace;
  workspace.write("in", "main;a 1000\nmain;b;c 5000\nmain;b 1000\nmain 2999\nmain;speck 1\n");
  const auto boxes = boxes_of(workspace, "in");
  const Box all = only(boxes, "all");
  const auto check = [&](const std::string& name, int row, double start, double share) {
    INFO(name);
    const Box box = only(boxes, name);
    CHECK(std::abs(box.x - all.x - start * all.width) < 1.5);
    CHECK(std::abs(box.width - share * all.width) < 1.5);
    CHECK(box.y - all.y == row * (only(boxes, "main").y - all.y));
    CHECK(box.tooltip.at(1) == fmt::format("{:.2f}%, {:.0f}", 100 * share, 10000 * share));
    CHECK(box.label == name);
  };
  check("main", 1, 0, 1);
  check("b", 2, 0, 0.6);
  check("a", 2, 0.6, 0.1);
  check("c", 3, 0, 0.5);
  CHECK_FALSE(boxes.contains("speck"));
}

TEST_CASE("svg: marks show in a box's shape and in its tooltip") {
  Workspace workspace;
  workspace.write("in.xml", R"(<profile version="1"><sample_type type="samples" unit="count"/>
    <mapping id="1" filename="[kernel.kallsyms]"/>
    <function id="1" name="main"/><function id="2" name="helper"/><function id="3" name="jumper"/>
    <function id="4" name="schedule"/><function id="5" name="[blocked]"/>
    <location id="1"><line function_id="2"/><line function_id="1"/></location>
    <location id="2" is_restored="true"><line function_id="3"/></location>
    <location id="3" mapping_id="1"><line function_id="4"/></location>
    <location id="4"><line function_id="5"/></location>
    <sample location_ids="4 3 2 1" values="5"/></profile>)");
  const auto boxes = boxes_of(workspace, "--no-binaries in.xml");
  const std::map<std::string, std::string> marks = {{"helper", "inlined"},
                                                    {"jumper", "restored"},
                                                    {"schedule", "kernel"},
                                                    {"[blocked]", "waiting"}};
  for (const auto& [name, mark] : marks) {
    INFO(name);
    const Box box = only(boxes, name);
    CHECK(box.tooltip.back() == mark);
    CHECK(box.is_rounded == (mark == "inlined"));
    CHECK(box.is_dashed == (mark == "restored"));
    CHECK(box.texture.empty() == (mark == "inlined" || mark == "restored"));
  }
  CHECK(only(boxes, "schedule").texture != only(boxes, "[blocked]").texture);
  CHECK(only(boxes, "main").tooltip.size() == 2);
}

TEST_CASE("svg: a comparison shows what grew and what vanished") {
  Workspace workspace;
  workspace.write("old", "main;gone 20\nmain;same 40\nmain;grown 40\n");
  workspace.write("new", "main;same 40\nmain;grown 90\n");
  const auto boxes = boxes_of(workspace, "--base old new");
  CHECK(only(boxes, "grown").tooltip.at(1) == "+50.00%, 40 before, 90 after");
  CHECK(only(boxes, "gone").label == "-20.00% gone");
  CHECK(only(boxes, "same").label == "same");
  const auto redness = [&](const std::string& name) {
    const std::string fill = only(boxes, name).fill;
    return static_cast<int>(from_hex(fill.substr(1, 2))) -
           static_cast<int>(from_hex(fill.substr(5)));
  };
  CHECK(redness("grown") > 50);
  CHECK(redness("gone") < -50);
  CHECK(std::abs(redness("same")) < 20);
}

TEST_CASE("svg: names stay text, and are cut between characters") {
  Workspace workspace;
  const std::string markup = "</title><script>alert(1)</script>&amp]]>";
  const std::string long_name = replace_all(std::string(400, 'x'), "x", "\u00e4");
  workspace.write("in", markup + ";bad\x01\xff;" + long_name + " 1\n");
  CHECK(boxes_of(workspace, "in").contains(markup));
  const auto boxes = boxes_of(workspace, "--names full in");
  CHECK(only(boxes, markup).label == markup);
  CHECK(boxes.contains("bad\\x01\\xff"));
  CHECK(only(boxes, long_name).label.ends_with("\u00e4\u2026"));
}

TEST_CASE("svg: deep recursion is folded, and any picture stays small") {
  Workspace workspace;
  workspace.write("recursive", random_stacks(1, 8, 500, 700).text());
  workspace.write("varied", random_stacks(2, 50000, 500, 700).text());
  workspace.write("tower",
                  "main;" + replace_all(std::string(400, 'x'), "x", "a;b;") + "leaf 3\nmain 1\n");
  for (const std::string input : {"recursive", "varied", "tower"}) {
    const std::string picture = workspace.convert("-f svg " + input);
    std::smatch height;
    const std::string head = picture.substr(0, 300);
    REQUIRE(std::regex_search(head, height, std::regex(R"re(height="(\d+)")re")));
    CHECK(to_number(height.str(1)) < 3000);
    CHECK(picture.size() < 1'000'000);
  }
  const std::string tower = workspace.convert("-f svg tower");
  CHECK_CONTAINS(tower, "<title>leaf\n75.00%");
  CHECK_CONTAINS(tower, "Recursive calls are drawn as the first");
}

}  // namespace test::svg_writer
