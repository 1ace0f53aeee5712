#include "support/placed_stacks.h"
#include "support/prelude.h"
#include "support/report_rows.h"

namespace test::passes_other_build {

using Stacks = std::vector<std::pair<std::string, std::int64_t>>;

void write_builds(Workspace& workspace, const Stacks& before, const Stacks& after) {
  workspace.write("old", placed_stacks(before, {.build_id = "aa"}));
  workspace.write("new", placed_stacks(after, {.build_id = "bb"}));
}

std::string compared(Workspace& workspace) { return workspace.convert("-f folded new --base old"); }

TEST_CASE("another build: a call that moved, or is now inlined, is one row") {
  Workspace workspace;
  const Stacks before = {{"main|a.c|9|9;hot|a.c|2|2", 9000}};
  for (const std::string build_id : {"bb", ""}) {
    workspace.write("old", placed_stacks(before, {.build_id = build_id.empty() ? "" : "aa"}));
    workspace.write("new",
                    placed_stacks({{"main|a.c|23|24;+hot|a.c|2|2", 3000}}, {.build_id = build_id}));
    const Strings down =
        report_rows(workspace.convert("-f report --top-down new --base old"), "Calls from");
    REQUIRE(down.size() == 2);
    CHECK(down[1].starts_with("-66.7% -66.7% hot"));
    const Strings up = report_rows(workspace.convert("-f report new --base old"), "Callers");
    REQUIRE(up.size() == 2);
    CHECK(up[1].starts_with("-66.7% <- main"));
  }
}

TEST_CASE("the same build: calls from different lines stay apart") {
  Workspace workspace;
  const std::string first = "main|a.c|5|6;f|a.c|1|1";
  const std::string second = "main|a.c|5|7;f|a.c|1|1";
  workspace.write("old", placed_stacks({{first, 7000}, {second, 3000}}, {.build_id = "aa"}));
  workspace.write("new", placed_stacks({{first, 5000}, {second, 6000}}, {.build_id = "aa"}));
  CHECK(report_rows(workspace.convert("-f report new --base old"), "Callers") ==
        Strings{"+10.0% f a.c:1", "+30.0% <- main a.c:7", "-20.0% <- main a.c:6"});
}

TEST_CASE("another build: under another file name, with its threads and unnamed code") {
  Workspace workspace;
  const auto write = [&](const std::string& file, const std::string& name) {
    workspace.write(file, placed_stacks({{fmt::format("main|{0}.c|1|2;f|{0}.c|5|6", name), 7},
                                         {fmt::format("main|{}.c|1|3;", name), 2}},
                                        {.module = "/work/" + name, .thread = name}));
    workspace.convert(fmt::format("{0} -o {0}.folded", file));
  };
  write("old", "one");
  write("new", "two");
  CHECK(compared(workspace) == "two;main;[two] 2 2\ntwo;main;f 7 7\n");
  CHECK_CONTAINS(workspace.convert("-f folded new.folded --base old.folded"), "two;main;f 7 7\n");
}

TEST_CASE("another build: a renamed program's _start is not confused with the loader's") {
  Workspace workspace;
  for (const std::string name : {"old", "new"}) {
    workspace.write(name, fmt::format(R"(<profile version="1"><sample_type type="n" unit="count"/>
      <mapping id="1" filename="/work/{0}" build_id="{1}" has_functions="true"/>
      <mapping id="2" filename="/lib/ld.so" build_id="cc" has_functions="true"/>
      <function id="1" name="_start"/><function id="2" name="work" filename="a.c"/>
      <location id="1" mapping_id="1"><line function_id="1"/></location>
      <location id="2" mapping_id="1"><line function_id="2"/></location>
      <location id="3" mapping_id="2"><line function_id="1"/></location>
      <sample location_ids="2 1" values="90"/><sample location_ids="3" values="10"/></profile>)",
                                      name, name == "old" ? "aa" : "bb"));
  }
  CHECK(
      report_rows(workspace.convert("-f report --top-down new --base old"), "Calls from").empty());
}

TEST_CASE("another build: lambdas that moved together are paired in their order") {
  Workspace workspace;
  const auto lambda = [](int line) {
    return fmt::format("work|a.cpp|1|2;work::{{lambda:{0}}}::operator()|a.cpp|{0}|{0}", line);
  };
  write_builds(workspace, {{lambda(6), 10}, {lambda(7), 30}}, {{lambda(7), 10}, {lambda(8), 30}});
  CHECK(compared(workspace) ==
        "work;work::{lambda:7}::operator() 10 10\nwork;work::{lambda:8}::operator() 30 30\n");
}

TEST_CASE("another build: regions that cannot be told apart are compared as a whole") {
  Workspace workspace;
  const auto region = [](int number, int line) {
    return fmt::format("step::{{omp region#{0}}}|a.c|{1}|{1}", number, line);
  };
  write_builds(workspace, {{region(0, 9), 80}, {region(1, 11), 20}},
               {{region(0, 6), 1}, {region(1, 9), 80}, {region(2, 11), 20}});
  CHECK(compared(workspace) == "step::{omp region} 100 101\n");
}

TEST_CASE("another build: namesakes go by their files, and are left apart if that is not enough") {
  Workspace workspace;
  write_builds(
      workspace, {{"help|a.c|1|1", 1}, {"help|b.c|1|1", 20}, {"init|a.c|5|5", 300}},
      {{"help|a.c|2|2", 1}, {"help|b.c|3|3", 20}, {"init|x.c|5|5", 4000}, {"init|y.c|5|5", 50000}});
  const Callgrind diff = to_callgrind(workspace, "new --base old");
  std::multimap<std::uint64_t, std::uint64_t> pairs;
  for (const Callgrind::Function& function : diff.functions) {
    if (function.self != Callgrind::Costs{0, 0}) pairs.emplace(function.self[0], function.self[1]);
  }
  CHECK(pairs == decltype(pairs){{0, 4000}, {0, 50000}, {1, 1}, {20, 20}, {300, 0}});
}

}  // namespace test::passes_other_build
