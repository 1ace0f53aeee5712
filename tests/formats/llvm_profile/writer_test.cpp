#include <optional>
#include <regex>

#include "support/prelude.h"
#include "support/stepped_run.h"
#include "support/tolls_program.h"

namespace test::formats_llvm_profile_writer {

const std::string kCollect = "_Z7collectPKPK7Vehiclej";
const std::string kChecksum = "_Z8checksumj";
const std::string kCarToll = "_ZNK3Car4tollEj";
const std::string kLorryToll = "_ZNK5Lorry4tollEj";

// The figures of a profile, by a path such as "f", "f entries", "f 3.1", "f 3.1 callee" for a call,
// and "f 4 g 2" for a line of the inlined g.
using Figures = std::map<std::string, std::uint64_t>;

Figures parse_figures(const std::string& text) {
  Figures figures;
  Strings path;
  for (const std::string& line : lines(text)) {
    const Strings fields = words(replace_all(line, ":", " "));
    path.resize(line.find_first_not_of(' '));
    if (path.empty()) {
      path.push_back(fields.at(0));
      figures[fields[0]] = to_number(fields.at(1));
      figures[fields[0] + " entries"] = to_number(fields.at(2));
    } else if (fields.size() % 2 == 1) {
      path.push_back(fields[0] + " " + fields.at(1));
      figures[join(path, " ")] = to_number(fields[2]);
    } else {
      const std::string place = join(path, " ") + " " + fields.at(0);
      figures[place] = to_number(fields[1]);
      for (std::size_t call = 2; call < fields.size(); call += 2)
        figures[place + " " + fields[call]] = to_number(fields[call + 1]);
    }
  }
  return figures;
}

std::uint64_t line_in_tolls(const std::string& marker) {
  return line_of(test_program("tolls.cpp"), "// " + marker);
}

// A pattern for the line with `marker` in `function`, under any discriminator.
std::string position(const std::string& function, const std::string& marker) {
  return fmt::format(R"( {}(\.\d+)?)", line_in_tolls(marker) - line_in_tolls(function + " starts"));
}

// The greatest of the figures whose paths match.
std::uint64_t figure(const Figures& figures, const std::string& pattern) {
  const std::regex wanted(pattern);
  std::optional<std::uint64_t> most;
  for (const auto& [path, count] : figures) {
    if (std::regex_match(path, wanted)) most = std::max(most.value_or(0), count);
  }
  REQUIRE_MESSAGE(most, pattern);
  return *most;
}

struct Rebuild {
  Strings remarks;
  std::size_t records = 0;
  std::size_t applied = 0;

  [[nodiscard]] double coverage() const {
    return static_cast<double>(applied) / static_cast<double>(records);
  }
  [[nodiscard]] bool says(const std::string& marker, const std::string& part) const {
    return std::ranges::any_of(remarks, [&](const std::string& remark) {
      return contains(remark, fmt::format("tolls.cpp:{}:", line_in_tolls(marker))) &&
             contains(remark, part);
    });
  }
};

// Asking for a coverage of 101% makes clang tell that of each function.
Rebuild rebuild(Workspace& workspace, const std::string& command) {
  Rebuild result{lines(workspace.must(
      command +
      " -c '-Rpass=inline|icall' -mllvm -sample-profile-check-record-coverage=101 2>&1"))};
  const std::regex applied(R"((\d+) of (\d+) available profile records)");
  for (const std::string& remark : result.remarks) {
    if (std::smatch match; std::regex_search(remark, match, applied)) {
      result.applied += to_number(match.str(1));
      result.records += to_number(match.str(2));
    }
  }
  return result;
}

void check_optimizations(Workspace& workspace, const std::string& compiler = kProfilingClang) {
  const Rebuild guided =
      rebuild(workspace, compiler + " -fprofile-sample-use=tolls.prof tolls.cpp");
  INFO(join(guided.remarks, "\n"));
  CHECK(guided.says("hot call", "'" + kChecksum + "' inlined into"));
  CHECK_FALSE(guided.says("cold call", "'" + kChecksum + "' inlined into"));
  CHECK(guided.says("indirect call", "Promote indirect call to " + kCarToll));

  // No statement matches a prologue, at offset 0, or line 0, whose offset wraps around. Functions
  // as short as these have many such records, which are set aside here.
  const std::regex of_no_statement(R"( +(0|6\d{4}): \d+)");
  const auto excused = std::ranges::count_if(
      lines(workspace.read("tolls.prof")),
      [&](const std::string& line) { return std::regex_match(line, of_no_statement); });
  CHECK(guided.applied >= 25);
  CHECK(10 * guided.applied > 9 * (guided.records - static_cast<std::size_t>(excused)));
}

double overlap(Workspace& workspace, const std::string& one, const std::string& other) {
  const std::string said =
      workspace.must(fmt::format("llvm-profdata-19 overlap --sample {} {}", one, other));
  std::smatch match;
  REQUIRE(
      std::regex_search(said, match, std::regex(R"(Whole program profile similarity: ([\d.]+)%)")));
  MESSAGE(match.str());
  return std::stod(match[1]);
}

TEST_CASE(
    "llvm-profile: Valgrind's counts are those that the source implies, and clang uses them") {
  Workspace workspace;
  build_tolls(workspace);
  simulate_tolls(workspace);
  const Result result = workspace.inlinegrind("-f llvm-profile -o tolls.prof valgrind.cg");
  REQUIRE(result.status == 0);
  CHECK_LACKS(result.err, "warning");
  const Figures figures = parse_figures(workspace.read("tolls.prof"));

  CHECK(figures.at(kCollect + " entries") == 1);
  CHECK(figures.at(kCarToll + " entries") == 9000);
  const std::string indirect = kCollect + position("collect", "indirect call");
  CHECK(figure(figures, indirect + " " + kCarToll) == 9000);
  CHECK(figure(figures, indirect + " " + kLorryToll) == 1000);
  CHECK(figure(figures, kCollect + position("collect", "hot call") + " " + kChecksum) == 10000);
  CHECK(figure(figures, kCollect + position("collect", "cold call") + R"(\.\d+)") == 0);
  const std::string rounded = kCollect + position("collect", "inlined call") + " _ZL7roundedj";
  CHECK(figure(figures, rounded + R"( 1\.\d+)") == 2500);
  CHECK(figure(figures, rounded + " 2") == 10000);
  // The loop is unrolled, so none of its instructions runs this often.
  CHECK(figure(figures, kLorryToll + R"( 2\.\d+)") == 64 * 1000);
  // Valgrind has 17 and 2 times as many, with the rounds and with the stub.
  const std::string plate = "_Z14register_platej";
  CHECK(figure(figures, plate + position("register_plate", "through the PLT")) == 998);
  CHECK(figure(figures, plate + R"( [\d.]+)") == 998);
  CHECK_FALSE(figures.contains("malloc"));

  check_optimizations(workspace);
  const Rebuild unguided = rebuild(workspace, kProfilingClang + " tolls.cpp");
  CHECK_FALSE(unguided.says("hot call", "'" + kChecksum + "' inlined into"));
  CHECK_FALSE(unguided.says("indirect call", "Promote"));

  Figures doubled = figures;
  for (auto& [path, count] : doubled) count *= 2;
  CHECK(parse_figures(workspace.convert("-f llvm-profile -o - valgrind.cg valgrind.cg")) ==
        doubled);
}

// Three functions of 30 lines, with branches, loops and inlined calls. `gap` follows each line.
std::string program_of_ordinary_functions(const std::string& gap) {
  std::string source =
      "volatile unsigned sink;\n"
      "static unsigned step(unsigned n) {\n  if (n % 3 == 0) sink = n;\n  return n * 7 + "
      "sink;\n}\n";
  for (int function = 0; function < 3; ++function) {
    source += fmt::format("__attribute__((noinline)) void work{}(unsigned n) {{\n", function);
    for (int group = 2; group < 12; ++group) {
      source += fmt::format(
          "  n = step(n + {0});\n{1}  if (n % {0} == 0) sink = n;\n{1}"
          "  for (unsigned i = 0; i < sink % {0}; ++i) n += sink;\n{1}",
          group + function, gap);
    }
    source += "}\n";
  }
  return source +
         "int main() {\n  for (unsigned n = 0; n < 500; ++n) work0(n), work1(n), work2(n);\n}\n";
}

TEST_CASE("llvm-profile: clang applies over 90% of the records, unless the lines have moved") {
  need_tools({"clang++-19", "valgrind"});
  Workspace workspace;
  workspace.write("app.cpp", program_of_ordinary_functions(""));
  workspace.write("moved.cpp", program_of_ordinary_functions("\n"));
  workspace.must(kProfilingClang +
                 " app.cpp -o app && valgrind -q --tool=callgrind --dump-instr=yes "
                 "--collect-jumps=yes --callgrind-out-file=run.cg ./app");
  workspace.convert("-f llvm-profile -o app.prof run.cg");
  const std::string guided = kProfilingClang + " -fprofile-sample-use=app.prof ";
  const Rebuild same = rebuild(workspace, guided + "app.cpp");
  MESSAGE(fmt::format("{} of {} records were applied", same.applied, same.records));
  CHECK(same.coverage() > 0.9);
  CHECK(rebuild(workspace, guided + "moved.cpp").coverage() < 0.5);
}

TEST_CASE("llvm-profile: from the same branch records, it agrees with llvm-profgen") {
  need_tools({"clang-19", "llvm-profgen-19", "llvm-profdata-19"});
  Workspace workspace;
  compile(workspace, replace_all(kProfilingClang, "++", ""), "control_flow.c", "flow");
  const SteppedRun run = step_through(workspace, "flow");
  workspace.write("flow.data", run.perf_data());
  workspace.must(
      "llvm-profgen-19 --binary=flow --perfscript=flow.lbr --format=text --output=theirs.prof");
  for (const std::string input : {"flow.lbr", "flow.data"}) {
    INFO(input);
    workspace.convert("-f llvm-profile -o ours.prof " + input);
    CHECK(overlap(workspace, "ours.prof", "theirs.prof") >= 95);
    const Figures figures = parse_figures(workspace.read("ours.prof"));
    CHECK(figure(figures, R"(main [\d.]+ right)") == 20);
    CHECK(figure(figures, R"(main [\d.]+ left)") == 20);
    CHECK(figure(figures, R"(tail_caller [\d.]+ shared_leaf)") == 40);
  }
}

TEST_CASE("llvm-profile: a tail call's callee is no target of the indirect call before it") {
  Workspace workspace;
  need_tools({"clang-19"});
  workspace.write("relay.c", R"(
volatile int sink;
__attribute__((noinline)) void last(int value) { sink = value; }
void relay(int value) { last(value + 1); }
void (*volatile targets[4])(int) = {relay, relay, relay, last};
int main(void) { for (int round = 0; round < 400; ++round) targets[round % 4](round); return sink = 0; })");
  workspace.must("clang-19 -O2 -g -fdebug-info-for-profiling relay.c -o relay");
  step_through(workspace, "relay");
  const Figures figures = parse_figures(workspace.convert("-f llvm-profile -o - relay.hybrid"));
  // The last branches of the run are in no sample.
  CHECK(figure(figures, R"(main [\d.]+ relay)") == doctest::Approx(300).epsilon(0.03));
  CHECK(figure(figures, R"(main [\d.]+ last)") == doctest::Approx(100).epsilon(0.03));
}

TEST_CASE("llvm-profile: clock samples guide clang, also from a fleet's stored profiles") {
  need_perf();
  Workspace workspace;
  build_tolls(workspace);
  for (const std::string host : {"one", "other"}) {
    workspace.must(fmt::format("mkdir {0} && cp tolls {0}/", host));
    record(workspace, fmt::format("--call-graph dwarf,1024 -o {0}.data {0}/tolls 3000000", host));
    workspace.convert(fmt::format("{0}.data -o {0}.pb.gz", host));
  }
  const Result result =
      workspace.inlinegrind("-f llvm-profile -o tolls.prof one.pb.gz other.pb.gz");
  CHECK_CONTAINS(result.err, "and should have 30,000; record a longer run");
  CHECK(workspace.convert("-f llvm-profile -o - one.data other.data") ==
        workspace.read("tolls.prof"));
  check_optimizations(workspace);
}

// Samples every seventh instruction that ./tolls runs under qemu, with the calls that are open.
std::string samples_under_qemu(Workspace& workspace) {
  std::map<std::uint64_t, std::string> text;
  for (const std::string& line :
       lines(workspace.must("aarch64-linux-gnu-objdump -d --no-show-raw-insn tolls"))) {
    const Strings fields = words(line);
    if (fields.size() > 1 && line.starts_with(' '))
      text[from_hex(replace_all(fields[0], ":", ""))] = fields[1];
  }
  PerfDataBuilder builder({PerfEvent{}}, {.arch = "aarch64"});
  builder.comm("tolls");
  builder.map_binary(workspace, "tolls");
  std::vector<std::uint64_t> returns;
  std::size_t steps = 0;
  // The option has another name from qemu 8.1 on.
  for (const std::string& line : lines(workspace.must(
           "QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 qemu-aarch64 -L /usr/aarch64-linux-gnu -d "
           "exec,nochain "
           "-dfilter 0x400000+0x100000 -D trace ./tolls 499 >/dev/null && cut -d/ -f2 trace"))) {
    const std::uint64_t address = from_hex(line);
    if (!returns.empty() && returns.back() == address) returns.pop_back();
    if (++steps % 7 == 0) {
      std::vector<std::uint64_t> chain = {PERF_CONTEXT_USER, address};
      chain.insert(chain.end(), returns.rbegin(), returns.rend());
      builder.sample({.ip = address, .chain = chain});
    }
    if (text[address] == "bl" || text[address] == "blr") returns.push_back(address + 4);
  }
  return builder.file();
}

TEST_CASE("llvm-profile: aarch64 samples give calls by their number, not by their time") {
  need_tools({"aarch64-linux-gnu-g++", "qemu-aarch64"});
  Workspace workspace;
  const std::string compiler = kProfilingClang + " --target=aarch64-linux-gnu -fno-pie";
  build_tolls(workspace, compiler + " -no-pie");
  workspace.write("perf.data", samples_under_qemu(workspace));
  workspace.convert("-f llvm-profile -o tolls.prof");
  const Figures figures = parse_figures(workspace.read("tolls.prof"));
  const auto ratio = [&](const std::string& one, const std::string& other) {
    return static_cast<double>(figure(figures, one)) / static_cast<double>(figure(figures, other));
  };
  const std::string indirect = kCollect + position("collect", "indirect call");
  CHECK(ratio(indirect + " " + kCarToll, indirect + " " + kLorryToll) ==
        doctest::Approx(9).epsilon(0.3));
  CHECK(ratio(kCarToll + " entries", kChecksum + " entries") == doctest::Approx(0.9).epsilon(0.05));
  check_optimizations(workspace, compiler);

  workspace.convert("-o stored.cg");
  const Figures from_graph = parse_figures(workspace.convert("-f llvm-profile -o - stored.cg"));
  CHECK(figure(from_graph, indirect + " " + kCarToll) ==
        figure(figures, indirect + " " + kCarToll));
}

TEST_CASE("llvm-profile: a function whose first block got no sample still has entries") {
  Workspace workspace;
  build_tolls(workspace);
  PerfDataBuilder builder;
  builder.map_binary(workspace, "tolls");
  for (const Instruction& instruction : disassemble(workspace, "tolls", kLorryToll)) {
    if (instruction.text.starts_with("ret")) builder.sample({.ip = instruction.address});
  }
  workspace.write("perf.data", builder.file());
  const Figures figures = parse_figures(workspace.convert("-f llvm-profile -o -"));
  CHECK(figures.at(kLorryToll + " entries") > 0);
}

TEST_CASE("llvm-profile: it covers the program and its libraries, or what --module names") {
  need_tools({"clang-19", "valgrind"});
  Workspace workspace;
  workspace.write(
      "part.c",
      "int part(int n) { int s = 0; for (volatile int i = 0; i < n; ++i) s += i; return s; }");
  workspace.write("whole.c",
                  "int part(int); int (*volatile call)(int) = part;\n"
                  "int main(void) { for (volatile int i = 0; i < 900; ++i) call(9); }");
  const std::string clang = replace_all(kProfilingClang, "++", "");
  workspace.must(fmt::format(
      "{0} -shared -fPIC part.c -o libpart.so && {0} whole.c $PWD/libpart.so -o whole", clang));
  workspace.must(
      "valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes "
      "--callgrind-out-file=run.cg ./whole");
  const std::string convert = "-f llvm-profile -o - run.cg ";
  const Figures both = parse_figures(workspace.convert(convert));
  CHECK(both.at("part entries") == 900);
  CHECK(figure(both, R"(main [\d.]+ part)") == 900);
  const Figures library = parse_figures(workspace.convert(convert + "--module libpart"));
  CHECK(library.at("part entries") == 900);
  CHECK_FALSE(library.contains("main"));

  workspace.must("rm libpart.so");
  const Result without = workspace.inlinegrind(convert);
  CHECK(without.status == 1);
  CHECK_CONTAINS(without.err, "libpart.so is missing");
  CHECK(parse_figures(workspace.convert(convert + "--module '^whole$'")).at("main entries") == 1);
  CHECK_CONTAINS(workspace.inlinegrind(convert + "--module other").err, "--module matches no");
}

void check_refusal(Workspace& workspace, const std::string& arguments, const std::string& reason,
                   int status = 1) {
  const Result result = workspace.inlinegrind("-f llvm-profile -o refused.prof " + arguments);
  CHECK(result.status == status);
  CHECK_CONTAINS(result.err, reason);
  CHECK_FALSE(workspace.exists("refused.prof"));
}

TEST_CASE("llvm-profile: a build that would not help is refused, or warned of") {
  const std::map<std::string, std::string> refused = {
      {"clang++-19 -O2", "lacks the lines of its functions"},
      {"clang++-19 -O2 -gline-tables-only", "lacks the lines of its functions"},
      {"g++ -O2 -g", "was compiled by GCC"},
      {"clang++-19 -O2 -g -fpseudo-probe-for-profiling", "has pseudo probes"}};
  Workspace workspace;
  const auto sample = [&](const std::string& compiler) {
    build_tolls(workspace, compiler);
    PerfDataBuilder builder;
    builder.map_binary(workspace, "tolls");
    for (const Instruction& instruction : disassemble(workspace, "tolls", kCollect))
      builder.sample({.ip = instruction.address});
    workspace.write("perf.data", builder.file());
  };
  for (const auto& build : refused) {
    INFO(build.first);
    sample(build.first);
    check_refusal(workspace, "", build.second);
  }
  sample("clang++-19 -O2 -g");
  const Result plain = workspace.inlinegrind("-f llvm-profile -o -");
  CHECK(parse_figures(plain.out).at(kCollect) > 0);
  CHECK_CONTAINS(plain.err, "has no discriminators");
  CHECK_CONTAINS(plain.err, "-fdebug-info-for-profiling");
}

TEST_CASE("llvm-profile: a recording that would not help is refused, or warned of") {
  Workspace workspace;
  build_tolls(workspace);
  simulate_tolls(workspace, "");
  check_refusal(workspace, "valgrind.cg", "--dump-instr=yes");

  simulate_tolls(workspace, "--dump-instr=yes");
  const Result jumpless = workspace.inlinegrind("-f llvm-profile -o - valgrind.cg");
  CHECK_CONTAINS(jumpless.err, "--collect-jumps=yes");
  CHECK(figure(parse_figures(jumpless.out), R"(_Z14register_platej [\d.]+)") == 998);

  check_refusal(workspace, "valgrind.cg --hide checksum", "takes no filter", 2);
  check_refusal(workspace, "valgrind.cg --base valgrind.cg", "takes no --base", 2);
  check_refusal(workspace, "valgrind.cg --no-binaries", "--no-binaries forbids");
  workspace.write("stacks.folded", "main;work 5\n");
  check_refusal(workspace, "stacks.folded", "no instruction addresses");

  workspace.must("sed -i 's/vehicle % 10]/vehicle % 7]/' tolls.cpp && " + kProfilingClang +
                 " tolls.cpp -o tolls");
  check_refusal(workspace, "valgrind.cg", "is not the build that ran");
  workspace.must("rm tolls");
  check_refusal(workspace, "valgrind.cg", "is missing");
}

}  // namespace test::formats_llvm_profile_writer
