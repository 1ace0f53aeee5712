#include <set>

#include "support/listing.h"
#include "support/prelude.h"

namespace test::binary_pseudo_probes {

// "FUNCTION:INDEX KIND [in CONTEXT]" by the address of the instruction that follows.
using Probes = std::map<std::uint64_t, std::multiset<std::string>>;

const std::string kProbeFlags = " -O2 -gline-tables-only -fpseudo-probe-for-profiling";

// Builds ./full, and ./probes, which lacks the DWARF.
void build(Workspace& workspace, const std::string& compiler,
           const std::string& source = "probed.cpp") {
  need_x86_64();
  compile(workspace, compiler + kProbeFlags, source, "full");
  workspace.must("strip --strip-debug full -o probes");
}

// The suffix that makes a static function's name unique may be left out for display.
std::string without_unique_suffixes(std::string text) {
  const std::string mark = ".__uniq.";
  for (std::size_t at = 0; (at = text.find(mark)) != std::string::npos;) {
    text.erase(at, text.find_first_not_of("0123456789", at + mark.size()) - at);
  }
  return text;
}

// Collects the lines that `probe_in` recognizes for the next that `address_in` does.
Probes probes_in(const std::string& listing, auto address_in, auto probe_in) {
  Probes probes;
  std::multiset<std::string> pending;
  for (const std::string& line : lines(without_unique_suffixes(listing))) {
    if (const std::string probe = probe_in(words(line)); !probe.empty()) {
      pending.insert(probe);
    } else if (const auto address = address_in(line); address && !pending.empty()) {
      probes[*address] = std::exchange(pending, {});
    }
  }
  return probes;
}

std::optional<std::uint64_t> profgen_address(const std::string& line) {
  if (!line.starts_with("  ")) {
    return std::nullopt;
  }
  return from_hex(trim(split(line, ':').front()));
}

// [Probe]: FUNC: name Index: 1 Type: Block Inlined: @ outer:9 @ inner:2
Probes profgen_probes(Workspace& workspace, const std::string& version) {
  need_tools({"llvm-profgen-" + version});
  const std::map<std::string, std::string> kinds = {
      {"Block", "block"}, {"DirectCall", "call"}, {"IndirectCall", "indirect call"}};
  return probes_in(
      workspace.must("llvm-profgen-" + version +
                     " --binary=probes --perfscript=/dev/null --output=/dev/null"
                     " --show-disassembly-only --show-pseudo-probe"),
      profgen_address, [&](Strings fields) -> std::string {
        if (fields.empty() || fields[0] != "[Probe]:") {
          return "";
        }
        if (fields[5] == "Discriminator:") {
          fields.erase(fields.begin() + 5, fields.begin() + 7);
        }
        const std::string context =
            fields.size() > 9 ? " in " + join({fields.begin() + 9, fields.end()}, " ") : "";
        return fmt::format("{}:{} {}{}", fields[2], fields[4], kinds.at(fields[6]), context);
      });
}

Probes listed_probes(const std::string& listing) {
  return probes_in(listing, listed_address, [](const Strings& fields) -> std::string {
    const auto start = std::ranges::find(fields, "probe");
    return start == fields.end() ? "" : join({start + 1, fields.end()}, " ");
  });
}

std::string describe(const Probes& probes) {
  std::string text;
  for (const auto& [address, at_address] : probes) {
    for (const std::string& probe : at_address) {
      text += fmt::format("{:x} {}\n", address, probe);
    }
  }
  return text;
}

// Writes perf.data with a sample in `callee`, called from the instruction of `caller` that names
// it.
void sample_call(Workspace& workspace, const std::string& binary, const std::string& caller,
                 const std::string& callee) {
  const std::vector<Instruction> code = disassemble(workspace, binary, caller);
  const auto call = std::ranges::find_if(code, [&](const Instruction& each) {
    return each.text.starts_with("call") && contains(each.text, callee);
  });
  REQUIRE(call != code.end());
  const std::uint64_t target = from_hex(words(call->text).at(1));
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map_binary(workspace, binary);
  builder.sample({.ip = target, .chain = {PERF_CONTEXT_USER, target, call->next}});
  workspace.write("perf.data", builder.file());
}

// Debian 12's default LLVM, 14, has the older of the two encodings.
TEST_CASE("probes: the listing equals llvm-profgen's, for the default LLVM and for 19") {
  need_tools({"clang++"});
  const std::string default_version = split(Workspace().must("clang++ -dumpversion"), '.').front();
  for (const std::string& version : std::set<std::string>{default_version, "19"}) {
    for (const std::string flags :
         {"", " -no-pie -ffunction-sections", " -mllvm -enable-fs-discriminator"}) {
      INFO("clang ", version, flags);
      Workspace workspace;
      build(workspace, fmt::format("clang++-{}{}", version, flags));
      const Probes expected = profgen_probes(workspace, version);
      CHECK(expected.size() > 10);
      AddressCounts everywhere;
      for (const auto& [address, probes] : expected) {
        everywhere[address] = 1;
      }
      sample_addresses(workspace, "probes", everywhere);
      CHECK(describe(listed_probes(annotate(workspace, "^(main|Host|Target|FileLocal)"))) ==
            describe(expected));
    }
  }
}

TEST_CASE("probes: without DWARF they give a call's chain and are reported as approximate") {
  for (const std::string compiler : {"clang++", "clang++-19"}) {
    INFO(compiler);
    Workspace workspace;
    build(workspace, compiler);
    sample_call(workspace, "probes", "_Z4Hostv", "FileLocal");
    workspace.must("rm full");
    const Result result = workspace.inlinegrind("-f folded --mark-inlines");
    CHECK(result.out == "demo;Host;Outer_[i];Inner_[i];FileLocal 1\n");
    CHECK_CONTAINS(result.err, "approximate");
  }
}

TEST_CASE("probes: a probes-only Mandelbrot shows its inline chain") {
  Workspace workspace;
  build(workspace, "clang++-19", "mandelbrot.cpp");
  workspace.must("rm full");
  record(workspace, "--call-graph dwarf ./probes");
  const Folded folded = to_folded(workspace, "");
  INFO(folded.text());
  CHECK(folded.share("main;drawMandelbrot;std::abs<double>;std::__complex_abs") > 0.2);
}

TEST_CASE("probes: between calls they give only frames that DWARF confirms, mostly") {
  Workspace workspace;
  build(workspace, "clang++-19");
  const SteppedRun run = step_through(workspace, "full");
  sample_addresses(workspace, "full", by_address(run.contexts));
  const Folded dwarf = to_folded(workspace, "--inline-source dwarf").with("Host");
  const Folded probes = to_folded(workspace, "--inline-source probes").with("Host");
  CHECK(probes.total() == dwarf.total());
  CHECK(probes.inclusive("Host;Outer") > 0);
  CHECK(probes.inclusive("Host;Outer;Inner") == probes.inclusive("Inner"));
  // The loop's counter shares its block with probes of Host and of Inner.
  CHECK(probes.self("Host") >= dwarf.self("Host") / 2);
}

TEST_CASE("probes: --inline-source chooses, and auto prefers DWARF") {
  Workspace workspace;
  build(workspace, "clang++-19");
  sample_call(workspace, "full", "_Z4Hostv", "FileLocal");
  for (const std::string source : {"auto", "dwarf", "probes"}) {
    INFO(source);
    const Result result = workspace.inlinegrind("-f folded --inline-source " + source);
    CHECK(result.out == "demo;Host;Outer;Inner;FileLocal 1\n");
    CHECK(contains(result.err, "approximate") == (source == "probes"));
  }
  sample_call(workspace, "probes", "_Z4Hostv", "FileLocal");
  workspace.must("rm full");
  CHECK(workspace.convert("-f folded --inline-source dwarf") == "demo;Host;FileLocal 1\n");
  CHECK(workspace.inlinegrind("--inline-source guess").status == 2);
}

TEST_CASE("probes: branch records give each block's count") {
  Workspace workspace;
  build(workspace, "clang++-19");
  const AddressCounts executed = by_address(step_through(workspace, "probes").contexts);
  const Probes listed = listed_probes(annotate(workspace, "^Host", "probes.hybrid"));
  const std::string text = describe(listed);
  const std::string entry_of_inner = "_Z5Innerj:1 block in _Z4Hostv:5 @ _Z5Outerj:2";
  CHECK_CONTAINS(text, entry_of_inner + " count 200\n");
  CHECK_CONTAINS(text, "_Z4Hostv:1 block count 1\n");

  // A probe that was duplicated counts the executions of all its copies.
  std::map<std::string, std::uint64_t> expected;
  for (const auto& [address, probes] : profgen_probes(workspace, "19")) {
    for (const std::string& probe : probes) {
      expected[probe] += executed.contains(address) ? executed.at(address) : 0;
    }
  }
  for (const auto& [probe, count] : expected) {
    if (contains(probe, "_Z4Hostv") && contains(probe, " block") && count > 0) {
      CHECK_CONTAINS(text, fmt::format("{} count {}\n", probe, count));
    }
  }
}

TEST_CASE("probes: damaged sections cost the probes and not the run") {
  Workspace workspace;
  build(workspace, "clang++-19");
  sample_call(workspace, "probes", "_Z4Hostv", "FileLocal");
  workspace.must("mv probes intact && rm full");
  for (const std::string section : {".pseudo_probe", ".pseudo_probe_desc"}) {
    workspace.must("objcopy --dump-section " + section + "=section intact unused");
    const std::string content = workspace.read("section");
    for (const std::string& damaged :
         {content.substr(0, content.size() / 2 + 1), std::string(300, '\xff'),
          content.substr(0, 8) + std::string(300, '\x7f')}) {
      workspace.write("section", damaged);
      workspace.must("objcopy --update-section " + section + "=section intact probes");
      CHECK(to_folded(workspace, "").inclusive("Host") == 1);
      CHECK_CONTAINS(annotate(workspace, "^Host"), "Host");
    }
  }
}

}  // namespace test::binary_pseudo_probes
