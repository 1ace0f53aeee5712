#include "support/prelude.h"
#include "support/viewers.h"

// Debian's CPython: optimized with LTO and profile feedback, deeply recursive.
namespace test::cpython {

const std::string kPython = "/usr/bin/python3.11";

// Returns the path of the interpreter's debug file.
std::string record_interpreter(Workspace& workspace, const std::string& seconds) {
  need_file(kPython);
  const std::string id = build_id_of(workspace, kPython);
  std::string debug_file =
      fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
  need_file(debug_file);
  record(workspace, fmt::format("--call-graph dwarf {} {} {}", kPython,
                                quote(source_dir() / "scripts/bench.d/workload.py"), seconds));
  return debug_file;
}

// llvm-symbolizer takes the outermost name from the symbol table, with any ".cold" or ".lto_priv".
std::string describe(const std::string& function, const std::string& file, std::uint64_t line) {
  const std::string name = split(function, '.').front();
  return line == 0 ? name + " " : fmt::format("{}@{}:{} ", name, split(file, '/').back(), line);
}

std::string describe(const std::vector<SourceFrame>& frames) {
  std::string text;
  for (const SourceFrame& frame : frames) {
    text += describe(frame.function, frame.file, frame.line);
  }
  return text;
}

TEST_CASE("CPython: inline chains and lines are llvm-symbolizer's and totals are perf's") {
  Workspace workspace;
  const std::string debug_file = record_interpreter(workspace, "1.5");
  workspace.convert("-o out.xml -o out.cg");
  const XmlProfile profile = parse_xml(workspace.read("out.xml"));

  const Totals totals = perf_totals(workspace, "perf.data").at("cpu-clock:u");
  CHECK(profile.total("cpu-clock:u") == totals.period);
  CHECK(profile.total("cpu-clock:u_samples") == totals.samples);

  // The interpreter is not position-independent, so perf prints ELF addresses.
  std::map<std::uint64_t, std::uint64_t> sampled;
  for (const std::string& line : lines(workspace.must("perf script -G -F ip,dso"))) {
    if (contains(line, "(" + kPython + ")")) {
      ++sampled[from_hex(words(line).front())];
    }
  }
  CHECK(parse_callgrind(workspace.read("out.cg")).cost_by_address(kPython, 1) == sampled);

  std::set<std::uint64_t> addresses;
  std::map<std::uint64_t, std::string> ours;
  for (const auto& [id, location] : profile.locations) {
    if (profile.module_of(location) == kPython && addresses.insert(location.address).second) {
      for (const XmlProfile::Line& line : location.lines) {
        const XmlProfile::Function& function = profile.functions.at(line.function_id);
        ours[location.address] += describe(function.name, function.filename, line.line);
      }
    }
  }
  std::size_t equal = 0;
  std::string differences;
  for (const auto& [address, frames] : llvm_symbolize(workspace, debug_file, addresses)) {
    if (ours[address] == describe(frames)) {
      ++equal;
    } else {
      differences +=
          fmt::format("{:#x}\n  ours {}\n  llvm {}\n", address, ours[address], describe(frames));
    }
  }
  MESSAGE(fmt::format("{} of {} addresses agree\n{}", equal, addresses.size(), differences));
  CHECK(addresses.size() > 500);
  CHECK(equal * 1000 >= addresses.size() * 999);
}

using Identity = std::pair<std::string, std::string>;  // name and object

// The summed periods of the samples that contain each function.
std::map<Identity, std::uint64_t> cost_of_samples_containing(const XmlProfile& profile) {
  std::map<Identity, std::uint64_t> costs;
  for (const XmlProfile::Sample& sample : profile.samples) {
    std::set<Identity> on_stack;
    for (const XmlProfile::Frame& frame : profile.frames(sample)) {
      on_stack.emplace(frame.name, frame.module);
    }
    for (const Identity& function : on_stack) {
      costs[function] += static_cast<std::uint64_t>(sample.values[0]);
    }
  }
  return costs;
}

TEST_CASE("CPython: the call graph is acyclic with exact inclusive costs and the viewers read it") {
  Workspace workspace;
  record_interpreter(workspace, "0.5");
  workspace.convert("-o out.xml -o out.cg -o out.folded");
  const Callgrind graph = parse_callgrind(workspace.read("out.cg"));
  CHECK(graph.is_acyclic());
  CHECK(graph.total() == graph.summary.at(0));
  CHECK_FALSE(to_callgrind(workspace, "--recursion cycles").is_acyclic());

  // Namesakes carry a suffix in the call graph and cannot be matched by name.
  auto expected = cost_of_samples_containing(parse_xml(workspace.read("out.xml")));
  for (const Callgrind::Function& function : graph.functions) {
    if (function.name.ends_with(']')) {
      expected.erase({function.name.substr(0, function.name.rfind(" [")), function.object});
    }
  }
  const auto annotated = annotated_costs(workspace, "out.cg", true);
  std::size_t plain = 0;
  std::size_t compared = 0;
  for (const Callgrind::Function& function : graph.functions) {
    INFO(function.name);
    CHECK(function.inclusive() <= graph.summary[0]);
    plain += is_stand_in(function.name) ? 0 : 1;
    const auto found = expected.find({function.name, function.object});
    if (found != expected.end() && function.object == kPython) {
      ++compared;
      CHECK(function.inclusive() == found->second);
      if (const auto row = annotated.find(function.file + ":" + function.name);
          row != annotated.end()) {
        CHECK(row->second == found->second);
      }
    }
  }
  CHECK(compared > plain * 2 / 3);
  CHECK(annotated.at("PROGRAM TOTALS") == graph.total());

  check_kcachegrind_loads(workspace, "out.cg");
  check_matches_schema(workspace, "out.xml");
  CHECK_CONTAINS(flame_graph(workspace, "out.folded"), "<title>_PyEval_EvalFrameDefault (");
}

TEST_CASE("CPython: the output is the same for any job count") {
  Workspace workspace;
  record_interpreter(workspace, "0.3");
  workspace.must("perf script --no-inline >perf.txt");
  for (const std::string input : {"perf.data", "perf.txt"}) {
    for (const int jobs : {1, 2, 7}) {
      workspace.convert(fmt::format("-j {0} -o {0}.cg -o {0}.xml -o {0}.folded {1}", jobs, input));
      for (const char* format : {"cg", "xml", "folded"}) {
        INFO(input, " with ", jobs, " jobs as ", std::string(format));
        CHECK(workspace.run(fmt::format("cmp 1.{0} {1}.{0}", format, jobs)).status == 0);
      }
    }
  }
}

}  // namespace test::cpython
