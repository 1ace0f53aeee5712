#include "support/placed_stacks.h"
#include "support/prelude.h"

namespace test::json_writer {

// What Python makes of `expression`, where `j` is out.json and `f` its functions by name.
std::string evaluate(Workspace& workspace, const std::string& expression) {
  need_tools({"python3"});
  const std::string script =
      "import json; j = json.load(open('out.json', encoding='utf-8'));"
      "f = {x['name']: x for x in j['functions']}; print(" +
      expression + ", end='')";
  return workspace.must("python3 -X utf8 -c " + quote(script));
}

TEST_CASE("json: totals, and each function's place and costs") {
  Workspace workspace;
  workspace.write("in.xml", placed_stacks({{"main|/s/a.c|3|4;+f|/s/a.c|1|2;main|/s/a.c|3|5", 70},
                                           {"main|/s/a.c|3|4;+f|/s/a.c|1|2", 30}},
                                          {.event = "cpu", .unit = "milliseconds"}));
  workspace.convert("in.xml -o out.json");
  CHECK(evaluate(workspace, "[j[k] for k in 'version event unit total samples losses'.split()]") ==
        "[1, 'cpu', 'milliseconds', 100, None, []]");
  CHECK(evaluate(workspace, "[(x['name'], x['self'], x['inclusive']) for x in j['functions']]") ==
        "[('main', 70, 100), ('f', 30, 100)]");
  CHECK(evaluate(workspace, "[f['f'][k] for k in 'module file line inlined'.split()]") ==
        "['/work/app', '/s/a.c', 1, True]");
}

TEST_CASE("json: losses are there also under --quiet") {
  Workspace workspace;
  workspace.write("in.folded", "[truncated];f 25\nmain;f 75\n");
  workspace.convert("-q in.folded -f json -o out.json");
  CHECK(evaluate(workspace, "j['losses']") ==
        "[{'kind': 'cut_off', 'part': 25, 'whole': 100, 'percent': 25}]");
}

TEST_CASE("json: a comparison has both costs, the changes, and whether they are noise") {
  Workspace workspace;
  workspace.write("old", "main;same 500\nmain;gone 4000\nmain;near 1000\n");
  workspace.write("new", "main;same 500\nmain;near 1010\n");
  workspace.convert("new --base old -o out.json");
  CHECK(evaluate(workspace, "j['base_total'], j['total'], j['total_change'], j['within_noise']") ==
        "5500 1510 -3990 False");
  CHECK(evaluate(workspace,
                 "[(x['name'], x['base_self'], x['self'], x['self_change'], x['self_within_noise'])"
                 " for x in j['functions']]") ==
        "[('gone', 4000, 0, -4000, False), ('near', 1000, 1010, 10, True), "
        "('main', 0, 0, 0, True), ('same', 500, 500, 0, True)]");
  CHECK(evaluate(workspace, "f['main']['base_inclusive'], f['main']['inclusive_change']") ==
        "5500 -3990");
  // 2.326 standard errors of the 7,010 samples are 3.5% of 5,500.
  CHECK(evaluate(workspace, "j['summary']") == "samples \u221273% \u00b1 4%, 1 run against 1");
  CHECK(evaluate(workspace, "j['change_percent'], j['uncertainty_percent'], j['runs']") ==
        "-72.55 3.541 1");
}

TEST_CASE("json: any name stays one string") {
  Workspace workspace;
  workspace.write("in.folded", "say\"\\\x1b\xff\u00fc\"}] 1\n");
  workspace.convert("in.folded -o out.json");
  CHECK(evaluate(workspace, "*f") == "say\"\\\\x1b\\xff\u00fc\"}]");
}

}  // namespace test::json_writer
