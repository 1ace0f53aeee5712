#include <regex>

#include "support/prelude.h"

namespace test::branch_text {

// A program whose function `right` ran from its start to its call, and the text that says so.
struct Trace {
  Trace() {
    need_x86_64();
    compile(workspace, "gcc -O2 -g -no-pie", "control_flow.c", "flow");
    const auto is_call = [](const Instruction& each) { return each.text.starts_with("call"); };
    const std::vector<Instruction> main = disassemble(workspace, "flow", "main");
    const std::vector<Instruction> right = disassemble(workspace, "flow", "right");
    const auto outer = std::ranges::find_if(main, is_call);
    const auto inner = std::ranges::find_if(right, is_call);
    const std::uint64_t leaf = symbols_of(workspace, "flow").at("shared_leaf").start;
    range_length = static_cast<std::uint64_t>(inner - right.begin()) + 1;
    mmap = "PERF_RECORD_MMAP2 7/7: [0x401000(0x1000) @ 0x1000 00:00 0 0]: r-xp " +
           workspace.path("flow") + "\n";
    leaf_frame = fmt::format("\t{:16x}\n", leaf);
    callers = fmt::format("\t{:16x}\n\t{:16x}\n", inner->next, outer->next);
    branches = fmt::format(" {:#x}/{:#x}/P/-/-/0  {:#x}/{:#x}/P/-/-/0 \n", inner->address, leaf,
                           outer->address, right.front().address);
    sample = leaf_frame + callers + branches;
  }

  // Checks that `text` holds `count` copies of the sample, and gives the messages.
  std::string check_samples(const std::string& text, std::uint64_t count) {
    INFO(text);
    workspace.write("trace.txt", text);
    const Result result = workspace.inlinegrind("-f folded trace.txt");
    INFO(result.out, result.err);
    const Folded folded = parse_folded(result.out);
    CHECK(folded.total() == count);
    CHECK(folded.inclusive("main;right;shared_leaf") == count);
    const Folded executed = to_folded(workspace, "--event-filter Ir trace.txt");
    CHECK(executed.total() == count * range_length);
    CHECK(executed.self("main;right") == executed.total());
    return result.err;
  }

  Workspace workspace;
  std::uint64_t range_length = 0;
  std::string mmap;
  std::string leaf_frame;
  std::string callers;
  std::string branches;
  std::string sample;
};

TEST_CASE_FIXTURE(Trace, "branch text: comments and MMAP events may stand between samples") {
  check_samples(mmap + sample, 1);
  check_samples("# a comment\n" + mmap + sample + "\n# another\n# and more\n" + sample, 2);
  const std::string elsewhere = replace_all(mmap, "/flow\n", "/absent\n");
  check_samples(elsewhere + "# the next line replaces that mapping\n" + mmap + sample, 1);
  check_samples(mmap + sample + replace_all(elsewhere, "0x401000", "0x901000") + sample, 2);
  check_samples(
      replace_all(replace_all(mmap, "MMAP2", "MMAP"), " 00:00 0 0]: r-xp", "]: x") + sample, 1);
}

TEST_CASE_FIXTURE(Trace, "branch text: comments in the styles of LLVM's traces are no loss") {
  CHECK_LACKS(check_samples("; first\n" + mmap + sample + "// second\n" + sample, 2), "warning");
}

TEST_CASE_FIXTURE(Trace, "branch text: a sample without an id goes to the process that maps it") {
  const std::string other =
      "PERF_RECORD_MMAP2 8/8: [0x901000(0x1000) @ 0x1000 00:00 0 0]: r-xp /absent\n";
  CHECK_CONTAINS(check_samples(mmap + sample + other + sample, 2), "1 sample had no process id");
}

TEST_CASE_FIXTURE(Trace, "branch text: a comment inside a sample drops that sample only") {
  const std::string broken = leaf_frame + "# in the way\n" + callers + branches;
  CHECK_CONTAINS(check_samples(mmap + sample + broken + sample, 2), "trace.txt: line 7");
  CHECK(workspace.inlinegrind("--strict -f folded trace.txt").status == 1);
}

TEST_CASE_FIXTURE(Trace, "branch text: frames at the end of the file are reported") {
  CHECK_CONTAINS(check_samples(mmap + sample + leaf_frame + callers, 1), "trace.txt");
}

TEST_CASE_FIXTURE(Trace, "branch text: a repeat count multiplies and a process id does not") {
  check_samples(mmap + "12\n" + sample + sample + "100\n" + sample, 113);
  check_samples(mmap + "    7 \n" + sample, 1);
}

TEST_CASE_FIXTURE(Trace, "branch text: every spelling of an entry") {
  // A branch that was not taken ends no range.
  check_samples(mmap + leaf_frame + callers + " 0x401001/0x401002/PN/-/-/0 " + branches, 1);
  check_samples(mmap + leaf_frame + callers + replace_all(branches, "0x", "aabb1122:0x"), 1);
  for (const std::string tail :
       {"", "/M/-/-/12/", "/-/-/-/0//-", "/P/X/A/3/CALL/NON_SPEC_CORRECT_PATH"}) {
    check_samples(mmap + replace_all(sample, "/P/-/-/0", tail), 1);
  }
  for (const std::string with_module : {"$&(/opt/flow)", "$& (/opt/flow)"}) {
    check_samples(mmap + std::regex_replace(sample, std::regex("0x\\w+"), with_module), 1);
  }
  check_samples(replace_all(mmap + sample, "\n", "\r\n"), 1);
}

TEST_CASE_FIXTURE(Trace, "branch text: lines without stacks, with or without the sampled address") {
  const std::string with_ip = " " + trim(leaf_frame) + branches;
  workspace.write("trace.txt", mmap + with_ip + branches + "3\n" + with_ip);
  CHECK(to_folded(workspace, "trace.txt").inclusive("shared_leaf") == 5);
  CHECK(to_folded(workspace, "--event-filter Ir trace.txt").self("right") == 5 * range_length);
}

TEST_CASE_FIXTURE(Trace, "branch text: a damaged entry is reported") {
  const std::string damaged = leaf_frame + callers + " 0x401000/0xzz/P/-/-/0  0x1/\n";
  workspace.write("trace.txt", mmap + sample + damaged + sample);
  const Result result = workspace.inlinegrind("-f folded --event-filter Ir trace.txt");
  CHECK(parse_folded(result.out).total() == 2 * range_length);
  CHECK_CONTAINS(result.err, "trace.txt: line 9");
}

}  // namespace test::branch_text
