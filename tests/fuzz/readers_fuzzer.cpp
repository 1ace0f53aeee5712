// Feeds one reader, and takes what it accepts through the passes and every writer.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "formats/registry.h"
#include "passes/estimate_stacks.h"
#include "passes/events.h"
#include "passes/findings.h"
#include "passes/symbolize/symbolize.h"

namespace inlinegrind {
namespace {

const Format& fuzzed_format() {
  const char* name = std::getenv("FUZZ_TARGET");
  for (const Format& format : all_formats()) {
    if (name != nullptr && format.name == name && format.read != nullptr) return format;
  }
  std::abort();
}

std::vector<Cost> sums_of_samples(const Profile& profile) {
  CostTable sums(profile.events().size());
  for (const SampleId sample : profile.samples().ids()) sums.add(0, profile.costs(sample));
  return {sums[0].begin(), sums[0].end()};
}

void convert_bytes(std::string_view bytes) {
  static const Format& reader = fuzzed_format();
  const FileDescriptor file(memfd_create("input", 0));
  write_fully(file.get(), bytes, "input");
  Diagnostics diagnostics;
  WorkerPool pool(1);
  BinaryStore binaries(false, {}, pool, diagnostics);
  Profile profile;
  Input input(fmt::format("/proc/self/fd/{}", file.get()));
  if (!reader.recognizes(input.peek(bytes.size()))) return;
  reader.read(input, {profile, binaries, diagnostics, {}});
  drop_unsampled_events(profile);
  // The writers take far longer than a reader, so only some inputs go on to them.
  if (profile.events().empty() || bytes.size() % 8 != 0) return;

  const std::vector<Cost> read = sums_of_samples(profile);
  symbolize(profile, binaries, InlineSource::kAuto, diagnostics);
  report_findings(profile, binaries, diagnostics);
  for (const Format& format : all_formats()) {
    // A listing would open the source files that the input names.
    if (format.write == nullptr || format.name == "annotate") continue;
    if (format.name == "xml" && has_stackless_samples(profile)) {
      Output graph("/dev/null");
      output_format("callgrind")->write({profile, {}, binaries, diagnostics}, graph);
      estimate_stacks(profile, diagnostics);
    }
    Output output("/dev/null");
    format.write({profile, {}, binaries, diagnostics}, output);
  }
  if (sums_of_samples(profile) != read) std::abort();
}

}  // namespace
}  // namespace inlinegrind

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    inlinegrind::convert_bytes({reinterpret_cast<const char*>(data), size});
  } catch (const inlinegrind::Error&) {
    return 0;
  }
  return 0;
}
