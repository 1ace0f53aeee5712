#include "support/pprof.h"
#include "support/prelude.h"

namespace test::perf_data_simpleperf {

TEST_CASE("simpleperf: its own sections name the functions and the event") {
  Workspace workspace;
  const Result result = workspace.inlinegrind("-f folded " + quoted_input("simpleperf.data"));
  CHECK(result.out == "mill;main 1000\nmill;main;grind 9000\n");
  CHECK_LACKS(result.err, "warning");
}

std::string field(unsigned tag, std::uint64_t number) {
  return Message().number(tag, number).str();
}
std::string field(unsigned tag, const std::string& bytes) {
  return Message().bytes(tag, bytes).str();
}

enum : std::uint64_t { kKernel, kKernelModule, kElf, kDex };

// A FileFeature of record_file.proto, with one symbol of 16 bytes.
std::string file(const std::string& path, std::uint64_t type, std::uint64_t symbol,
                 const std::string& name, const std::string& more = "") {
  const std::string message = field(1, path) + field(2, type) +
                              field(4, field(1, symbol) + field(2, 16) + field(3, name)) + more;
  return Bytes().u32(message.size()).raw(message).str();
}

TEST_CASE("simpleperf: newer files name the kernel, its modules, libraries and Java") {
  constexpr std::uint64_t kImage = 0xffffffc010000000;
  constexpr std::uint64_t kModule = 0xffffffc080000000;
  constexpr std::uint32_t kGeneratedCode = 0x4000;
  PerfDataBuilder builder({{.name = ""}});
  builder.set_feature(129,
                      Bytes().raw("event_type_info").u8(0).raw("cpu-cycles:u,0,0").u8(0).str());
  builder.set_feature(
      132, file("[kernel.kallsyms]", kKernel, kImage + 0x100, "ioctl") +
               file("/vendor/gpu.ko", kKernelModule, 0x30, "gpu_submit",
                    field(3, 0x10) + field(7, field(1, 0x1000))) +
               file("/app/libdraw.so", kElf, 0x5100, "_Z4drawv",
                    field(3, 0x5000) + field(6, field(1, 0x4000))) +
               file("/app/base.vdex", kDex, 0x2200, "app.Main.run") +
               file("jit_app_cache:0-900", kElf, 0x90000, "app.View.paint", field(6, "")));
  builder.comm("app");
  builder.map({.start = kImage, .size = 0x1000, .path = "[kernel.kallsyms]"});
  builder.map({.start = kModule, .size = 0x2000, .path = "/vendor/gpu.ko"});
  builder.map({.start = 0x70000, .size = 0x2000, .offset = 0x4000, .path = "/app/libdraw.so"});
  builder.map({.start = 0x80000,
               .size = 0x1000,
               .offset = 0x2000,
               .path = "/app/base.vdex",
               .protection = PROT_READ});
  builder.map({.start = 0x90000,
               .size = 16,
               .offset = 0x300,
               .path = "jit_app_cache:0-900",
               .protection = PROT_EXEC | kGeneratedCode});
  builder.sample({.ip = kModule + 0x1020,
                  .chain = {PERF_CONTEXT_KERNEL, kModule + 0x1020, kImage + 0x110,
                            PERF_CONTEXT_USER, 0x70100, 0x90008, 0x80208}});
  builder.sample({.ip = 0x70110, .period = 2});
  Workspace workspace;
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "--event-filter cpu-cycles:u").text() ==
        "app;[libdraw.so] 2\napp;app.Main.run;app.View.paint;draw;ioctl;gpu_submit 1\n");
}

}  // namespace test::perf_data_simpleperf
