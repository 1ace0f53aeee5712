#include <regex>

#include "support/listing.h"
#include "support/prelude.h"

namespace test::annotate_other_machines {

struct Machine {
  std::string compiler;
  std::string objdump;
};

const Machine kThumb = {"arm-linux-gnueabihf-gcc -mthumb", "arm-linux-gnueabihf-objdump"};
const std::vector<Machine> kMachines = {
    {"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump"},
    kThumb,
    {"arm-linux-gnueabihf-gcc -marm", "arm-linux-gnueabihf-objdump"},
    {"riscv64-linux-gnu-gcc", "riscv64-linux-gnu-objdump"},
    {"gcc -m32", "objdump"}};
const Strings kFunctions = {"called_step", "first_half", "second_half", "recurse"};

using Code = std::map<std::uint64_t, std::string>;

std::string without_names(const std::string& text) {
  static const std::regex names_and_comments(R"(\s(//|@|;|#)\s.*| <[^>]*>| +\[[a-z_ >]*\]$)");
  // Only Arm's operands end in brackets too, and those follow a comma.
  const bool ends_in_operand = std::regex_search(text, std::regex(R"(, \[[a-z]+\]$)"));
  return join(words(ends_in_operand ? text : std::regex_replace(text, names_and_comments, "")),
              " ");
}

// What an objdump itself lists for a function of ./halves.
Code code_of(Workspace& workspace, const std::string& objdump, const std::string& function) {
  const SymbolRange range = symbols_of(workspace, "halves").at(function);
  const std::uint64_t start = contains(objdump, "arm") ? range.start & ~1ULL : range.start;
  Code code;
  for (const std::string& line : lines(workspace.must(fmt::format(
           "{} -dz --no-show-raw-insn --start-address={} --stop-address={} halves | grep -P "
           "'^ +[0-9a-f]+:'",
           objdump, start, start + range.size)))) {
    code[from_hex(trim(split(line, ':').at(0)))] = line.substr(line.find('\t') + 1);
  }
  return code;
}

// Builds ./halves, samples the start of each of kFunctions, and returns their code.
Code build_and_sample(Workspace& workspace, const Machine& machine) {
  need_tools({words(machine.compiler).at(0), machine.objdump});
  compile(workspace, machine.compiler + " -O2 -g", "two_halves.c", "halves");
  Code all;
  AddressCounts periods;
  for (const std::string& function : kFunctions) {
    Code code = code_of(workspace, machine.objdump, function);
    periods[code.begin()->first] = 1;
    all.merge(code);
  }
  sample_addresses(workspace, "halves", periods);
  return all;
}

std::string text_of(const Code& code) {
  std::string text;
  for (const auto& [address, line] : code)
    text += fmt::format("{:x} {}\n", address, without_names(line));
  return text;
}

std::string listed_text(const std::string& listing) {
  Code code;
  for (const auto& [address, line] : listed_instructions(listing)) {
    const std::string hex = fmt::format("{:#x}", address);
    code[address] = line.substr(line.find(hex) + hex.size());
  }
  return text_of(code);
}

const std::string kAnnotate = "inlinegrind -f annotate --function " + quote(join(kFunctions, "|"));

TEST_CASE("annotate: the listings of other machines equal their objdump's") {
  for (const Machine& machine : kMachines) {
    INFO(machine.compiler);
    Workspace workspace;
    const Code code = build_and_sample(workspace, machine);
    const std::string listing = workspace.must(kAnnotate);
    CHECK(listed_text(listing) == text_of(code));
    CHECK_CONTAINS(listing, " <called_step>");
    if (contains(machine.compiler, "arm")) CHECK_CONTAINS(listing, ".word");
  }
}

TEST_CASE("annotate: one run of objdump lists all functions, from the debug file's marks") {
  Workspace workspace;
  const Code code = build_and_sample(workspace, kThumb);
  workspace.must(
      "mkdir debug && arm-linux-gnueabihf-objcopy --only-keep-debug halves debug/halves.debug && "
      "arm-linux-gnueabihf-strip halves");
  const std::string counted =
      workspace.with_tool("counted", "echo run >>runs; exec " + kThumb.objdump + " \"$@\"");
  CHECK(listed_text(workspace.must(counted + " OBJDUMP=counted " + kAnnotate +
                                   " --debug-dir debug")) == text_of(code));
  CHECK(workspace.read("runs") == "run\n");
}

// A command that starts with this finds only the given programs.
std::string with_only(Workspace& workspace, const std::string& programs) {
  workspace.must(
      fmt::format("rm -rf few && mkdir few && ln -s $(command -v inlinegrind {}) few/", programs));
  return "PATH=$PWD/few ";
}

TEST_CASE("annotate: llvm-objdump serves too, and without any objdump there is one note") {
  need_x86_64();
  need_tools({"llvm-objdump"});
  for (const Machine& machine : kMachines) {
    INFO(machine.compiler);
    Workspace workspace;
    const Code code = build_and_sample(workspace, machine);
    const std::string by_llvm =
        workspace.must(with_only(workspace, "objdump llvm-objdump") + kAnnotate);
    const Code listed = listed_instructions(by_llvm);
    CHECK(listed.size() == code.size());
    for (const auto& [address, text] : code) {
      REQUIRE(listed.contains(address));
      if (text.starts_with(".word")) CHECK(words(listed.at(address)).at(1) == ".word");
    }
    CHECK_CONTAINS(by_llvm, " <called_step>");
    CHECK_LACKS(by_llvm, "<unknown>");

    const Result bare = workspace.run(with_only(workspace, "") + kAnnotate);
    INFO(bare.err);
    REQUIRE(bare.status == 0);
    CHECK(listed_instructions(bare.out).contains(code.begin()->first));
    if (machine.objdump == "objdump") {
      CHECK(listed_text(bare.out) == text_of(code));
      CHECK_LACKS(bare.err, "objdump");
    } else {
      CHECK(std::ranges::count_if(lines(bare.err), [&](const std::string& line) {
              return contains(line, "install " + machine.objdump);
            }) == 1);
    }
  }
}

TEST_CASE("annotate: on other machines a call has its callees' cost, and the page has the jumps") {
  need_tools({"node"});
  for (const Machine& machine : kMachines) {
    INFO(machine.compiler);
    Workspace workspace;
    const std::uint64_t leaf = build_and_sample(workspace, machine).begin()->first;
    const Code code = code_of(workspace, machine.objdump, "first_half");
    const auto call = std::ranges::find_if(
        code, [](const auto& line) { return contains(line.second, "<called_step>"); });
    REQUIRE(call != code.end());
    PerfDataBuilder builder;
    builder.map_binary(workspace, "halves");
    builder.sample(
        {.ip = leaf, .chain = {PERF_CONTEXT_USER, leaf, std::next(call)->first}, .period = 777});
    builder.sample({.ip = code.begin()->first, .period = 500});
    workspace.write("perf.data", builder.file());
    const auto listed = listed_instructions(annotate(workspace, "first_half"));
    CHECK(words(listed.at(call->first)).at(0) == "777");
    CHECK_LACKS(listed.at(std::next(call)->first), " 777 ");

    std::string jumps;
    const std::regex jump(R"(^(b|cb|tb|j)\S*\s.*?([0-9a-f]+) <first_half\+)");
    for (const auto& [address, text] : code) {
      if (std::smatch match; std::regex_search(text, match, jump))
        jumps += fmt::format("{:x} {}\n", address, match.str(2));
    }
    CHECK_FALSE(jumps.empty());
    workspace.convert("-o page.html");
    workspace.write("jumps.js", R"js(
      const packed = require('fs').readFileSync('page.html', 'utf8').match(/id="data">([^<]*)/)[1];
      const code = JSON.parse(require('zlib').gunzipSync(Buffer.from(packed, 'base64'))).code.machine;
      const { address, first, end } = code.symbols.find(({ name }) => name === 'first_half');
      const hex = (row) => (Number(address) + code.instructions.offset[row]).toString(16);
      for (let row = first; row < end; ++row) {
        const target = code.instructions.target[row];
        if (target >= 0) console.log(hex(row), hex(target));
      })js");
    CHECK(workspace.must("node jumps.js") == jumps);
  }
}

}  // namespace test::annotate_other_machines
