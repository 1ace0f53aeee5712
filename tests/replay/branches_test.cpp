#include "support/prelude.h"
#include "support/stepped_run.h"
#include "support/viewers.h"

namespace test::replay_branches {

constexpr double kRequiredAgreement = 0.99;

BranchCounts jumps_in(const Callgrind& profile, bool conditional) {
  BranchCounts counts;
  for (const Callgrind::Function& function : profile.functions) {
    for (const Callgrind::Jump& jump : function.jumps) {
      if (function.object.ends_with("/flow") && jump.conditional == conditional && jump.taken > 0) {
        counts[{jump.at.address, jump.target.address}] += jump.taken;
      }
    }
  }
  return counts;
}

// Whether both ends of a branch lie in one of the program's symbols.
bool stays_in_function(const std::map<std::string, SymbolRange>& symbols,
                       const std::pair<std::uint64_t, std::uint64_t>& branch) {
  return std::ranges::any_of(symbols, [&](const auto& symbol) {
    const SymbolRange& range = symbol.second;
    return branch.first - range.start < range.size && branch.second - range.start < range.size;
  });
}

BranchCounts within_functions(Workspace& workspace, BranchCounts counts) {
  const auto symbols = symbols_of(workspace, "flow");
  std::erase_if(counts, [&](const auto& each) { return !stays_in_function(symbols, each.first); });
  return counts;
}

TEST_CASE("branches: instruction counts match the stepper's by address and by context") {
  for (const std::string flags : {"-pie -fPIE", "-no-pie -fno-PIE"}) {
    Workspace workspace;
    const SteppedRun run = step_control_flow(workspace, flags);
    workspace.write("flow.data", run.perf_data());
    // perf 6.1 prints frames as file offsets beside absolute branches.
    need_tools({"perf"});
    workspace.must("perf script -i flow.data -F ip,brstack --show-mmap-events >flow.printed");
    workspace.must("perf script -i flow.data -F ip,dso,brstack --show-mmap-events >flow.dso");
    workspace.must(
        "perf script -i flow.data -F comm,tid,time,period,event,ip,sym,dso,brstack "
        "--show-mmap-events >flow.full");

    for (const std::string input :
         {"flow.hybrid", "flow.data", "flow.printed", "flow.dso", "flow.full"}) {
      // This stepper's contexts hold calls, and no tail calls.
      const ContextCounts counts =
          instruction_counts(to_xml(workspace, "--no-repair " + input), "flow");
      const double addresses = agreement(by_address(counts), by_address(run.contexts));
      const double contexts = agreement(counts, run.contexts);
      MESSAGE(fmt::format("{} {}: {:.2f}% by address, {:.2f}% by context", flags, input,
                          100 * addresses, 100 * contexts));
      CHECK(addresses >= kRequiredAgreement);
      CHECK(contexts >= kRequiredAgreement);
    }
  }
}

TEST_CASE("branches: callgrind gets observed calls, jumps and inlined functions") {
  Workspace workspace;
  const SteppedRun run = step_control_flow(workspace);
  workspace.write("perf.data", run.perf_data());
  workspace.convert("-o out.cg");
  const Callgrind profile = parse_callgrind(workspace.read("out.cg"));
  const std::size_t instructions = profile.column("Ir");
  CHECK(profile.total(profile.column("cycles")) == 1000 * run.samples.size());
  CHECK(profile.total(profile.column("cycles_samples")) == run.samples.size());
  CHECK(profile.is_acyclic());
  const AddressCounts executed = by_address(run.contexts);
  CHECK(agreement(profile.cost_by_address("/flow", instructions), executed) >= kRequiredAgreement);

  // From the source: 40 rounds, of which 20 call `right` and 6 take dispatch's default.
  const std::map<std::string, std::uint64_t> calls = {
      {"right", 20}, {"left", 26}, {"dispatch", 40}, {"tail_caller", 40}, {"shared_leaf", 126}};
  for (const auto& expected : calls) {
    INFO(expected.first);
    std::uint64_t observed = 0;
    for (const Callgrind::Function& function : profile.functions) {
      observed += function.name == expected.first ? function.times_called : 0;
    }
    CHECK(observed == expected.second);
  }
  CHECK(profile.calls("inlined_caller", "shared_leaf").at(0).count == 26);
  CHECK(profile.function("scramble").self[instructions] > 500);

  CHECK(within_functions(workspace, jumps_in(profile, true)) ==
        within_functions(workspace, run.branches.at("conditional")));
  CHECK(within_functions(workspace, jumps_in(profile, false)) ==
        within_functions(workspace, run.branches.at("jump")));
  for (const Callgrind::Jump& jump : profile.function("shared_leaf").jumps) {
    CHECK(jump.executed == executed.at(jump.at.address));
  }
  check_kcachegrind_loads(workspace, "out.cg");
  CHECK(annotated_costs(workspace, "out.cg", false).at("PROGRAM TOTALS") == profile.total());
}

TEST_CASE("branches: without call stacks, ranges and branches match llvm-profgen's") {
  need_tools({"llvm-profgen-19"});
  Workspace workspace;
  const SteppedRun run = step_control_flow(workspace);
  const auto symbols = symbols_of(workspace, "flow");
  const std::vector<Instruction> code = disassemble(workspace, "flow");
  AddressCounts covered;
  BranchCounts taken;
  for (const std::string& line : lines(workspace.must(
           "llvm-profgen-19 --binary=flow --perfscript=flow.lbr --skip-symbolization "
           "--use-offset=0 --output=raw && grep : raw"))) {
    const Strings fields = split(replace_all(replace_all(trim(line), "->", ":"), "-", ":"), ':');
    const std::pair ends = {from_hex(fields.at(0)), from_hex(fields.at(1))};
    if (contains(line, "->")) {
      taken[ends] = to_number(fields.at(2));
      continue;
    }
    for (const Instruction& instruction : code) {
      if (ends.first <= instruction.address && instruction.address <= ends.second) {
        covered[instruction.address] += to_number(fields.at(2));
      }
    }
  }
  // llvm-profgen also counts each sample's oldest branch, which the sample before it had too.
  const PerfMapping& text = run.mappings.front();
  for (const SteppedRun::Sample& sample : run.samples) {
    const PerfBranch& oldest = sample.branches.back();
    const std::uint64_t bias = text.start - text.offset;
    if (const auto twice = taken.find({oldest.from - bias, oldest.to - bias});
        twice != taken.end()) {
      --twice->second;
    }
  }
  // A recursive call or return is no jump.
  for (const std::string kind : {"call", "return"}) {
    std::erase_if(taken,
                  [&](const auto& each) { return run.branches.at(kind).contains(each.first); });
  }

  workspace.write("flow.data", run.perf_data({.sample_type = PERF_SAMPLE_PERIOD}));
  for (const std::string input : {"flow.lbr", "flow.data"}) {
    const Callgrind profile = to_callgrind(workspace, input);
    BranchCounts jumps = jumps_in(profile, true);
    jumps.merge(jumps_in(profile, false));
    const double ranges =
        agreement(profile.cost_by_address("/flow", profile.column("Ir")), covered);
    const double branches =
        agreement(within_functions(workspace, jumps), within_functions(workspace, taken));
    MESSAGE(fmt::format("{}: {:.2f}% of ranges, {:.2f}% of jumps", input, 100 * ranges,
                        100 * branches));
    CHECK(ranges >= kRequiredAgreement);
    CHECK(branches >= kRequiredAgreement);
  }
}

TEST_CASE("branches: counts are scaled only when the event counts taken branches") {
  Workspace workspace;
  const SteppedRun run = step_control_flow(workspace);
  const auto instructions_with = [&](const PerfEvent& event, std::uint64_t period) {
    workspace.write("perf.data", run.perf_data(event, period));
    return static_cast<double>(to_xml(workspace, "").total("Ir"));
  };
  const double observed = instructions_with({}, 1);
  CHECK(instructions_with({}, 310) == observed);
  CHECK(instructions_with({.name = "branches", .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS}, 310) ==
        observed);
  const PerfEvent taken = {
      .name = "br_inst_retired.near_taken", .type = PERF_TYPE_RAW, .config = 0x20c4};
  CHECK(instructions_with(taken, 310) == doctest::Approx(10 * observed).epsilon(0.03));
}

TEST_CASE("branches: ranges that cannot have run are reported and not counted") {
  Workspace workspace;
  SteppedRun run = step_control_flow(workspace, "-no-pie -fno-PIE");
  const std::vector<Instruction> left = disassemble(workspace, "flow", "left");
  const std::vector<Instruction> right = disassemble(workspace, "flow", "right");
  const auto first_call = std::ranges::find_if(
      left, [](const Instruction& each) { return each.text.starts_with("call"); });
  const std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> ranges = {
      {"backwards", {left.back().address, first_call->address}},
      {"leaves its function", {first_call->next, right.back().address}},
      {"crosses a call", {left.front().address, left.back().address}}};
  for (const auto& range : ranges) {
    INFO(range.first);
    const auto [start, end] = range.second;
    const std::uint64_t ip = right.front().address;
    run.samples = {{{ip}, {{.from = end, .to = ip}, {.from = first_call->address, .to = start}}}};
    workspace.write("perf.data", run.perf_data());
    const Result result = workspace.inlinegrind("-f xml");
    const XmlProfile profile = parse_xml(result.out);
    CHECK(profile.total("cycles") == 1000);
    CHECK((!contains(result.out, "\"Ir\"") || profile.total("Ir") == 0));
    CHECK_CONTAINS(result.err, "1 of 1 range between branches (100.0%) cannot have executed");
  }
}

TEST_CASE("branches: without the binary the samples stay and the loss is told") {
  Workspace workspace;
  const SteppedRun run = step_control_flow(workspace);
  workspace.write("flow.data", run.perf_data({}, 1));
  workspace.must("rm flow");
  for (const std::string input : {"flow.hybrid", "flow.lbr", "flow.data"}) {
    INFO(input);
    const Result result = workspace.inlinegrind("-f folded " + input);
    CHECK(parse_folded(result.out).total() == run.samples.size());
    CHECK_CONTAINS(result.err, workspace.path("flow") + ": the recorded file is not at hand");
    CHECK_CONTAINS(result.err, "their instruction, call and jump counts are lost");
  }
}

TEST_CASE("corpus: branch recordings keep their totals in callgrind") {
  std::size_t recordings = 0;
  for (const CorpusFile& file : corpus_files("perf-data")) {
    const CorpusFile::Event& event = file.events.front();
    if (contains(event.notes, "branch=yes")) {
      INFO(file.path.string());
      ++recordings;
      Workspace workspace;
      const Callgrind profile = to_callgrind(workspace, quote(file.path));
      CHECK(profile.total(0) == to_number(event.period));
      CHECK(profile.total(1) == to_number(event.samples));
    }
  }
  CHECK(recordings >= 4);
}

}  // namespace test::replay_branches
