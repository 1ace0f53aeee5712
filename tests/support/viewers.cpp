#include "support/viewers.h"

#include <cctype>

#include "support/prelude.h"

namespace test {

// KCachegrind says nothing about a good file and never exits. An error about a junk line at the
// very end shows that the loader got there.
void check_kcachegrind_loads(Workspace& workspace, const std::string& file) {
  need_tools({"kcachegrind", "dbus-run-session"});
  const std::string content = workspace.read(file) + "junk\n";
  const std::string last_line = fmt::format(":{}:", lines(content).size());
  workspace.write("viewer/input", content);
  workspace.write("viewer/run", R"(
    : >log
    kcachegrind input 2>log &
    for _ in $(seq 600); do
      tr -d ' ' <log | grep -q "^Loading.*$1" && break
      sleep 0.1
    done
    kill $!)");
  workspace.must(
      "cd viewer && XDG_RUNTIME_DIR=$PWD QT_QPA_PLATFORM=offscreen dbus-run-session bash run " +
      last_line);
  const std::string errors = workspace.run("grep '^Loading' viewer/log | tr -d ' '").out;
  INFO(workspace.read("viewer/log"));
  CHECK(lines(errors).size() == 1);
  CHECK_CONTAINS(errors, last_line);
}

std::map<std::string, std::uint64_t> annotated_costs(Workspace& workspace, const std::string& file,
                                                     bool inclusive) {
  need_tools({"callgrind_annotate"});
  // Within the source directory it lists functions twice.
  const Result result = workspace.run(
      fmt::format("mkdir -p elsewhere && cd elsewhere && callgrind_annotate --auto=no "
                  "--show-percs=no --threshold=100 --inclusive={} ../{}",
                  inclusive ? "yes" : "no", file));
  CHECK(result.status == 0);
  CHECK(result.err == "");

  std::map<std::string, std::uint64_t> costs;
  for (const std::string& line : lines(result.out)) {
    const std::string row = trim(line);
    const auto name_at = row.find_first_not_of("0123456789,. ");
    if (row.empty() || std::isdigit(row[0]) == 0 || name_at == std::string::npos) {
      continue;
    }
    std::string name = row.substr(name_at);
    if (name.ends_with(']')) {
      name = name.substr(0, name.rfind(" ["));  // the object
    }
    costs[name] = to_number(replace_all(words(row).front(), ",", ""));
  }
  return costs;
}

std::string flame_graph(Workspace& workspace, const std::string& file) {
  const Result result = workspace.run(need_flamegraph() + " --minwidth 0 " + file);
  CHECK(result.status == 0);
  CHECK(result.err == "");
  return result.out;
}

void check_matches_schema(Workspace& workspace, const std::string& file) {
  need_tools({"xmllint"});
  const Result result =
      workspace.run(fmt::format("xmllint --nonet --noout --schema {} {}",
                                quote(source_dir() / "formats/xml/profile.xsd"), file));
  INFO(result.err.substr(0, 2000));
  CHECK(result.status == 0);
}

}  // namespace test
