#include "support/prelude.h"
#include "support/viewers.h"

// Debian's CPython: optimized with LTO and profile feedback, deeply recursive.
namespace test::cpython {

// A recording names the file behind the link.
const std::string kPython = std::filesystem::weakly_canonical("/usr/bin/python3");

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

using Chain = std::vector<SourceFrame>;  // innermost first

std::map<std::uint64_t, Chain> chains_in_interpreter(const XmlProfile& profile) {
  std::map<std::uint64_t, Chain> chains;
  for (const auto& [id, location] : profile.locations) {
    if (profile.module_of(location) == kPython && !chains.contains(location.address)) {
      Chain& chain = chains[location.address];
      for (const XmlProfile::Line& line : location.lines) {
        const XmlProfile::Function& function = profile.functions.at(line.function_id);
        const std::string& name =
            function.system_name.empty() ? function.name : function.system_name;
        chain.push_back({name, function.filename, line.line});
      }
    }
  }
  return chains;
}

// llvm-symbolizer takes the outermost name from the symbol table, with any ".cold" or ".lto_priv".
std::string without_suffix(const std::string& symbol) { return split(symbol, '.').front(); }

std::string describe(const Chain& chain) {
  std::string text;
  for (const SourceFrame& frame : chain) {
    text += without_suffix(frame.function);
    text +=
        frame.line == 0 ? " " : fmt::format("@{}:{} ", split(frame.file, '/').back(), frame.line);
  }
  return text;
}

// GCC describes a part that it split off and inlined again as a call of the function to itself, on
// the line of its declaration. Chains are innermost first.
Chain without_calls_to_own_parts(Chain chain, const std::set<std::string>& declarations) {
  for (std::size_t index = chain.size(); index-- > 1;) {
    const std::string name = without_suffix(chain[index].function);
    if (name == chain[index - 1].function &&
        declarations.contains(fmt::format("{}:{}", name, chain[index].line))) {
      chain[index - 1].function = chain[index].function;
      chain.erase(chain.begin() + index);
    }
  }
  return chain;
}

// Why two chains that differ are both right, or empty.
std::string excuse(Chain ours, const Chain& llvm,
                   const std::map<std::string, SymbolRange>& symbols) {
  if (llvm.back().function == "_init" && (ours.empty() || ours.back().function.ends_with("@plt"))) {
    return "in the PLT, which llvm-symbolizer takes for the symbol before it";
  }
  if (ours.empty() || !symbols.contains(llvm.back().function)) {
    return "";
  }
  const Strings our_names = words(ours.back().function);  // "alpha | beta" for folded functions
  ours.back().function = llvm.back().function;
  for (const auto& [name, range] : symbols) {
    if (range.start == symbols.at(llvm.back().function).start &&
        without_suffix(name) == our_names.front() && describe(ours) == describe(llvm)) {
      return "another name of the same code";
    }
  }
  return "";
}

void check_chains_are_llvms(Workspace& workspace, const XmlProfile& profile,
                            const std::string& debug_file) {
  const std::map<std::uint64_t, Chain> ours = chains_in_interpreter(profile);
  std::set<std::uint64_t> addresses;
  for (const auto& [address, chain] : ours) {
    addresses.insert(address);
  }
  const auto symbols = symbols_of(workspace, debug_file);
  std::size_t equal = 0;
  std::size_t excused = 0;
  std::string differences;
  std::set<std::string> declarations;
  for (const auto& [id, function] : profile.functions)
    declarations.insert(fmt::format("{}:{}", function.name, function.start_line));
  for (const auto& [address, described] : llvm_symbolize(workspace, debug_file, addresses)) {
    const Chain llvm = without_calls_to_own_parts(described, declarations);
    if (describe(ours.at(address)) == describe(llvm)) {
      ++equal;
      continue;
    }
    const std::string reason = excuse(ours.at(address), llvm, symbols);
    excused += reason.empty() ? 0 : 1;
    differences += fmt::format("{:#x}: {}\n  ours {}\n  llvm {}\n", address,
                               reason.empty() ? "UNEXPLAINED" : reason, describe(ours.at(address)),
                               describe(llvm));
  }
  MESSAGE(fmt::format("of {} addresses {} are equal and {} differ for a known reason\n{}",
                      ours.size(), equal, excused, differences));
  CHECK(ours.size() > 500);
  CHECK((equal + excused) * 1000 >= ours.size() * 999);
  CHECK(excused * 100 < ours.size());
}

TEST_CASE("CPython: inline chains and lines are llvm-symbolizer's and totals are perf's") {
  Workspace workspace;
  const std::string debug_file = record_interpreter(workspace, "1.5");
  // A restored frame may have no line.
  workspace.convert("--no-repair -o out.xml -o out.cg");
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

  check_chains_are_llvms(workspace, profile, debug_file);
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
  workspace.convert("-o out.xml -o out.cg --weight samples -o out.folded");
  const Callgrind graph = parse_callgrind(workspace.read("out.cg"));
  CHECK(graph.is_acyclic());
  CHECK(graph.total() == graph.summary.at(0));
  CHECK_FALSE(to_callgrind(workspace, "--recursion cycles").is_acyclic());

  // The interpreter's main is a single jump.
  check_all_work_in(parse_folded(workspace.read("out.folded")), "main;Py_BytesMain;pymain_main");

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
      workspace.convert(fmt::format("-j {0} -o {0}.cg -o {0}.xml -o {0}.folded -o {0}.annotate {1}",
                                    jobs, input));
      for (const char* format : {"cg", "xml", "folded", "annotate"}) {
        INFO(input, " with ", jobs, " jobs as ", std::string(format));
        CHECK(workspace.run(fmt::format("cmp 1.{0} {1}.{0}", format, jobs)).status == 0);
      }
    }
  }
}

}  // namespace test::cpython
