#include <regex>

#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"

// Text that perf prints here, and text about binaries that are at hand.
namespace test::script_printed {

TEST_CASE("perf script text: any choice of fields gives the same stacks") {
  Workspace workspace;
  record_chain(workspace, "g++ -O2 -g", "--sample-cpu");
  const Totals totals = perf_totals(workspace, "perf.data").at("cpu-clock:u");
  for (const std::string options :
       {"--header --ns -F +pid", "--show-mmap-events --show-task-events", "-F +misc", "-F -period",
        "-F comm,tid,ip,sym,dso", "-F tid,time,event,ip,sym,symoff,dso",
        "-F comm,period,event,ip,sym,dso", "-F ip,sym,dso",
        "-F comm,tid,time,event,ip,dso --show-mmap-events", "--no-demangle"}) {
    INFO(options);
    workspace.must("perf script --no-inline " + options + " >perf.txt");
    const Folded folded = to_folded(workspace, "--weight samples perf.txt");
    INFO(folded.text());
    CHECK(folded.total() == totals.samples);
    check_all_work_in(folded, kChain);
  }
  workspace.must("perf script --no-inline -F comm,tid,ip,sym >perf.txt");
  check_all_work_in(to_folded(workspace, "--weight samples perf.txt"), kChainWithoutInlines);
}

TEST_CASE("perf script text: one-line samples gain their inlines") {
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  record(workspace, "./chain");
  const Folded direct = to_folded(workspace, "");
  check_all_work_in(to_folded(workspace, "--weight samples"), "chain;geo::work;geo::spin<long>");
  const Folded printed = parse_folded(workspace.must("perf script | inlinegrind -f folded -"));
  CHECK(printed.total() == direct.total());
  CHECK(printed.inclusive("geo::spin<long>") == direct.inclusive("geo::spin<long>"));
}

TEST_CASE("perf script text: addresses may be file offsets or run-time addresses") {
  for (const bool position_independent : {false, true}) {
    Workspace workspace;
    const ChainAddresses at =
        build_chain(workspace, position_independent ? "g++ -O2 -g -pie" : "g++ -O2 -g -no-pie");
    const auto symbols = symbols_of(workspace, "chain");
    const std::uint64_t image_start = position_independent ? 0 : 0x400000;
    const std::uint64_t load_address = position_independent ? 0x55d0c0de0000 : image_start;
    for (const std::uint64_t base : {std::uint64_t{0}, load_address}) {
      const std::string text = fmt::format(
          "chain 1 1.0: 7 cycles:\n\t{:x} geo::work+{:#x} ({})\n\t{:x} main+{:#x} ({})\n\n",
          at.hot - image_start + base, at.hot - symbols.at("_ZN3geo4workEl").start,
          workspace.path("chain"), at.after_call - image_start + base,
          at.after_call - symbols.at("main").start, workspace.path("chain"));
      INFO(text);
      workspace.write("in.txt", text);
      check_chain(workspace, "in.txt");
      CHECK(to_folded(workspace, "--no-binaries in.txt").text() == "chain;main;geo::work 7\n");
      workspace.write("in.txt", std::regex_replace(text, std::regex(R"(\+0x\w+)"), ""));
      check_chain(workspace, "in.txt");
      // With no symbol, nothing tells where the binary was loaded.
      workspace.write("in.txt", std::regex_replace(text, std::regex(R"( \S+\+0x\w+)"), ""));
      const bool is_moved = base != 0 && position_independent;
      CHECK(to_folded(workspace, "in.txt").text() ==
            "chain;" + (is_moved ? "[chain];[chain]" : kChain) + " 7\n");
    }
  }
}

TEST_CASE(
    "perf script text: a run-time address that cannot be in its symbol discredits the binary") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace, "g++ -O2 -g -pie");
  const SymbolRange main = symbols_of(workspace, "chain").at("main");
  constexpr std::uint64_t kBias = 0x55d0c0de0000;
  workspace.write(
      "in.txt",
      fmt::format("chain 1 1.0: 7 cycles:\n\t{0:x} geo::work ({2})\n\t{1:x} main ({2})\n\n",
                  kBias + at.hot, kBias + main.start + main.size, workspace.path("chain")));
  const Result result = workspace.inlinegrind("-f folded in.txt");
  CHECK(result.out == "chain;main;geo::work 7\n");
  CHECK_CONTAINS(result.err,
                 "does not match the profile and is not used: it does not have main at");
}

// perf prints a GCC inline that has no linkage name as a copy of its host's line.
TEST_CASE("perf script text: an inline printed under its host's name is not expanded twice") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace, "g++ -O2 -g -pie");
  const auto symbols = symbols_of(workspace, "chain");
  const std::string in_work = fmt::format("\t{:x} geo::work+{:#x} ({})\n", at.hot, at.hot - at.work,
                                          workspace.path("chain"));
  const std::uint64_t call = at.after_call - 1;
  const std::uint64_t offset = call - symbols.at("main").start;
  const std::string in_run = fmt::format("\t{:x} geo::Runner::run+{:#x} (inlined)\n", call, offset);
  const std::string in_main =
      fmt::format("\t{:x} main+{:#x} ({})\n", call, offset, workspace.path("chain"));
  workspace.write("in.txt",
                  "chain 1 1.0: 7 cycles:\n" + in_work + in_work + in_run + in_main + in_main);
  CHECK(to_folded(workspace, "in.txt").text() == "chain;" + kChain + " 7\n");
}

// perf stretches a symbol without a size up to the next one.
TEST_CASE("perf script text: _init printed for the PLT does not discredit the binary") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace, "g++ -O2 -g -pie");
  const std::uint64_t init = symbols_of(workspace, "chain").at("_init").start;
  for (const bool with_offsets : {false, true}) {
    const auto sample = [&](std::uint64_t address, const std::string& symbol, std::uint64_t start) {
      return fmt::format("chain 1 1.0: 7 cycles:\n\t{:x} {}{} ({})\n\n", address, symbol,
                         with_offsets ? fmt::format("+{:#x}", address - start) : "",
                         workspace.path("chain"));
    };
    workspace.write("in.txt",
                    sample(init + 0x30, "_init", init) + sample(at.hot, "geo::work", at.work));
    CHECK(to_folded(workspace, "in.txt").self("geo::work;geo::spin<long>") == 7);
  }
}

TEST_CASE("perf script text: printed names stay when the binary is gone or different") {
  Workspace workspace;
  record_chain(workspace);
  workspace.must("perf script --no-inline >perf.txt && rm chain");
  check_all_work_in(to_folded(workspace, "--weight samples perf.txt"), kChainWithoutInlines);

  compile(workspace, "g++ -O2 -g", "names.cpp", "chain");
  const Result result = workspace.inlinegrind("--weight samples -f folded perf.txt");
  check_all_work_in(parse_folded(result.out), kChainWithoutInlines);
  CHECK_CONTAINS(result.err, "does not match");
}

TEST_CASE("perf script text: a large input gives the same output for any job count") {
  Workspace workspace;
  const Folded stacks = random_stacks(5, 200, 2000, 30);
  workspace.write("part.txt", script_text(stacks));
  workspace.must("for _ in $(seq 16); do cat part.txt; done >in.txt");
  const std::string serial = workspace.convert("-j 1 -o - -o 1.folded in.txt");
  CHECK(parse_folded(workspace.read("1.folded")).total() == 16 * stacks.total());
  for (const int jobs : {2, 7}) {
    const bool same = workspace.convert(fmt::format("-j {} -o - in.txt", jobs)) == serial;
    CHECK(same);
  }
}

TEST_CASE("perf script text: an error far into the input names its line for any job count") {
  Workspace workspace;
  workspace.write("part.txt", script_text(random_stacks(5, 200, 2000, 30)));
  const long before = 3 * std::stol(workspace.must("wc -l <part.txt"));
  const auto check_line = [&](const std::string& print_fault, long line) {
    workspace.must("(cat part.txt part.txt part.txt; " + print_fault + "; cat part.txt) >in.txt");
    for (const int jobs : {1, 2, 7}) {
      const Result result = workspace.inlinegrind(fmt::format("-j {} -o - in.txt", jobs));
      CHECK(result.status == 1);
      CHECK_CONTAINS(result.err, fmt::format("in.txt: line {}: ", line));
    }
  };
  check_line("printf '%17000000s\\n' x", before + 1);
  // A header, the 100,000 frames that are allowed, and one more.
  check_line("head -1 part.txt; printf '\\t10 f (/app)\\n%.0s' $(seq 100500)", before + 100002);
}

}  // namespace test::script_printed
