#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::binary_kernel {

constexpr std::uint64_t kLinkedAt = 0xffffffff81000000;
constexpr std::uint64_t kShift = 0x1a00000;  // KASLR's choice on the recorded boot
constexpr std::uint64_t kRunsAt = kLinkedAt + kShift;
constexpr std::uint64_t kModuleAt = 0xffffffffc0400000;
const std::string kForeignBuildId = "00112233445566778899aabbccddeeff00112233";

PerfDataBuilder start_recording(const std::string& build_id, std::uint64_t text = kRunsAt) {
  PerfDataBuilder builder;
  builder.list_build_id("[kernel.kallsyms]", build_id, true);
  builder.map({.start = text, .size = 0x1000000, .offset = text, .path = "[kernel.kallsyms]_text"});
  builder.comm("demo");
  return builder;
}

void add_sample(PerfDataBuilder& builder, std::vector<std::uint64_t> chain) {
  chain.insert(chain.begin(), PERF_CONTEXT_KERNEL);
  builder.sample({.ip = chain[1], .chain = chain});
}

std::string kallsyms_at(std::uint64_t text) {
  return fmt::format(
      "{:016x} T _text\n{:016x} T do_syscall\n{:016x} t read_page\n{:016x} T _etext\n", text,
      text + 0x100, text + 0x200, text + 0x300);
}

TEST_CASE("kernel: --kallsyms names frames even if it comes from another boot") {
  Workspace workspace;
  PerfDataBuilder builder = start_recording(kForeignBuildId);
  add_sample(builder, {kRunsAt + 0x200, kRunsAt + 0x200});
  workspace.write("perf.data", builder.file());
  for (const std::uint64_t text : {kRunsAt, kLinkedAt + 0x400000}) {
    workspace.write("kallsyms", kallsyms_at(text));
    CHECK(to_folded(workspace, "--kernel --kallsyms kallsyms").text() ==
          "demo;do_syscall_[k];read_page_[k] 1\n");
  }
}

TEST_CASE(
    "kernel: a function interrupted at its first instruction is not named after its padding") {
  for (const std::string padding : {"__pfx_", "__cfi_"}) {
    Workspace workspace;
    workspace.write("image.s", fmt::format(R"(
      .macro function name
      .globl \name; .type \name, @function; \name: .skip 16, 0x90; .size \name, 16
      .endm
      function _text; function on_interrupt; function {}interrupted; function interrupted
      .section .note.GNU-stack)",
                                           padding));
    workspace.must(fmt::format(
        "gcc -nostdlib -static -e _text -Wl,-Ttext={:#x} image.s -o image && nm -n image >kallsyms",
        kLinkedAt));
    const auto symbols = symbols_of(workspace, "image");
    PerfDataBuilder builder = start_recording(build_id_of(workspace, "image"));
    add_sample(builder, {symbols.at("on_interrupt").start + kShift,
                         symbols.at("interrupted").start + kShift});
    workspace.write("perf.data", builder.file());
    for (const std::string option : {"--kallsyms kallsyms", "--vmlinux image"}) {
      CHECK(to_folded(workspace, option).text() == "demo;interrupted;on_interrupt 1\n");
    }
  }
}

TEST_CASE("kernel: a zeroed kallsyms or this machine's own does not name another kernel's frames") {
  Workspace workspace;
  PerfDataBuilder builder = start_recording(kForeignBuildId, kLinkedAt);
  add_sample(builder, {kLinkedAt + 0x100200});
  workspace.write("perf.data", builder.file());
  workspace.write("zeroed", "0000000000000000 T _text\n0000000000000000 T do_syscall\n");
  for (const std::string options : {"", "--kallsyms zeroed"}) {
    const Result result = workspace.inlinegrind("-f folded " + options);
    CHECK(result.out == "demo;[[kernel.kallsyms]] 1\n");
    CHECK_CONTAINS(result.err, "--kallsyms");
  }
}

TEST_CASE("kernel: --vmlinux gives inlines under KASLR unless it is another build") {
  Workspace workspace;
  workspace.write("head.s", ".text\n.globl _text\n_text: nop\n.section .note.GNU-stack\n");
  const ChainAddresses at = build_chain(
      workspace,
      fmt::format("g++ -O2 -g -nostdlib -static -fno-pie -mcmodel=kernel -fno-reorder-functions "
                  "-e main -Wl,-Ttext={:#x} head.s",
                  kLinkedAt),
      "image");
  for (const std::string& build_id : {build_id_of(workspace, "image"), kForeignBuildId}) {
    PerfDataBuilder builder = start_recording(build_id);
    add_sample(builder, {at.hot + kShift, at.after_call + kShift});
    workspace.write("perf.data", builder.file());
    if (build_id == kForeignBuildId) {
      const Result result = workspace.inlinegrind("-f folded --vmlinux image");
      CHECK_LACKS(result.out, "main");
      CHECK_CONTAINS(result.err, "does not match");
    } else {
      check_chain(workspace, "--vmlinux image");
    }
  }
}

TEST_CASE("kernel: module frames are named and belong to their module") {
  Workspace workspace;
  PerfDataBuilder builder = start_recording(kForeignBuildId);
  builder.map(
      {.start = kModuleAt, .size = 0x2000, .path = "/lib/modules/9.9/kernel/demo-fs.ko.xz"});
  add_sample(builder, {kModuleAt + 0x90, kRunsAt + 0x110});
  workspace.write("perf.data", builder.file());
  workspace.write(
      "kallsyms",
      kallsyms_at(kRunsAt) + fmt::format("{:x} t fs_open\t[demo_fs]\n{:x} t fs_read\t[demo_fs]\n",
                                         kModuleAt, kModuleAt + 0x80));
  CHECK(to_folded(workspace, "--kernel --kallsyms kallsyms").text() ==
        "demo;do_syscall_[k];fs_read_[k] 1\n");
  CHECK_CONTAINS(to_callgrind(workspace, "--kallsyms kallsyms").function("fs_read").object, "demo");
}

TEST_CASE("kernel: a module is named only by a list that has it where it was") {
  Workspace workspace;
  PerfDataBuilder builder = start_recording(kForeignBuildId);
  builder.map({.start = kModuleAt, .size = 0x4000, .path = "/lib/modules/9.9/demo-fs.ko"});
  add_sample(builder, {kModuleAt + 0x2090, kRunsAt + 0x110});
  workspace.write("perf.data", builder.file());
  const auto module_at = [](std::uint64_t start, const std::string& name) {
    return fmt::format("{0:x} t {2}_open\t[{2}]\n{1:x} t {2}_read\t[{2}]\n", start, start + 0x2080,
                       name);
  };
  const std::string entry = ".build-id/00/" + kForeignBuildId.substr(2) + "/kallsyms";
  for (const std::string& stale :
       {kallsyms_at(kRunsAt) + module_at(kModuleAt, "sound"),
        kallsyms_at(kRunsAt) + module_at(kModuleAt + 0x2000, "demo_fs"), kallsyms_at(kLinkedAt)}) {
    workspace.must("rm -rf .build-id");
    workspace.write(".debug/" + entry, stale);
    CHECK(to_folded(workspace, "").text() == "demo;do_syscall;[demo-fs.ko] 1\n");
    workspace.write(entry, kallsyms_at(kRunsAt) + module_at(kModuleAt, "demo_fs"));
    CHECK(to_folded(workspace, "").text() == "demo;do_syscall;demo_fs_read 1\n");
  }
}

TEST_CASE("kernel: a module gives its inlines, and its other sections lend no names") {
  // Each code section of a module starts at 0, and only relocations tell their entries apart.
  const std::string source = R"(
    volatile int sink;
    __attribute__((section(".init.text"))) void setup(void) { for (int i = 0; i < 99; ++i) sink *= 7; }
    static inline void scramble(void) { sink ^= 0x5a5a0000; }
    void handle(void) {
      scramble();
    })";
  need_x86_64();
  need_tools({"aarch64-linux-gnu-gcc", "xz"});
  for (const std::string compiler :
       {"gcc -g", "gcc -gdwarf-4 -gz", "clang -g", "aarch64-linux-gnu-gcc -g"}) {
    INFO(compiler);
    Workspace workspace;
    workspace.write("demo.c", source);
    workspace.must(compiler + " -O2 -fno-pic -c demo.c -o demo.ko && xz -k demo.ko");
    for (const std::string file : {"demo.ko", "demo.ko.xz"}) {
      PerfDataBuilder builder = start_recording(kForeignBuildId);
      builder.map({.start = kModuleAt, .size = 0x2000, .path = workspace.path(file)});
      add_sample(builder, {kModuleAt});
      workspace.write("perf.data", builder.file());
      CHECK(to_folded(workspace, "--srcline").text() ==
            "demo;handle:demo.c:6;scramble:demo.c:4 1\n");
    }
  }
}

TEST_CASE("kernel: BPF programs are named while they are loaded") {
  Workspace workspace;
  PerfDataBuilder builder = start_recording(kForeignBuildId);
  const auto announce = [&](const std::string& name, std::uint16_t flags) {
    builder.kernel_record(PERF_RECORD_KSYMBOL, 0,
                          builder.bytes()
                              .u64(kModuleAt)
                              .u32(0x100)
                              .u16(PERF_RECORD_KSYMBOL_TYPE_BPF)
                              .u16(flags)
                              .padded(name));
  };
  for (const std::string name : {"bpf_prog_ab12_filter", "bpf_prog_cd34_count"}) {
    announce(name, 0);
    add_sample(builder, {kModuleAt + 8});
    announce(name, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
  }
  add_sample(builder, {kModuleAt + 8});
  workspace.write("perf.data", builder.file());
  const Folded folded = to_folded(workspace, "");
  CHECK(folded.self("bpf_prog_ab12_filter") == 1);
  CHECK(folded.self("bpf_prog_cd34_count") == 1);
  CHECK(folded.total() == 3);
}

TEST_CASE("kernel: frames recorded here get the names that perf gives them") {
  need_perf();
  Workspace workspace;
  if (workspace
          .run("perf record -q -N --no-bpf-event -e cpu-clock:k -F 4000 -g "
               "dd if=/dev/zero of=/dev/null bs=4k count=200000 && "
               "grep -q -m 1 '^f.* _stext$' /proc/kallsyms")
          .status != 0) {
    skip("this user may not profile the kernel");
  }
  workspace.must("perf script >perf.txt");
  const Folded ours = to_folded(workspace, "--no-inline");
  const Folded perfs = to_folded(workspace, "--no-binaries perf.txt");
  for (const std::string function : {"vfs_read", "vfs_write"}) {
    CHECK(ours.inclusive(function) > 0);
    // perf looks a caller up after its call, which for a rare sample is in another function.
    CHECK(ours.share(function) == doctest::Approx(perfs.share(function)).epsilon(0.02));
  }
}

}  // namespace test::binary_kernel
