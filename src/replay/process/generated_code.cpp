#include "replay/process/generated_code.h"

#include <algorithm>

#include "base/text/wording.h"
#include "replay/process/address_space.h"

namespace inlinegrind {

std::vector<const JitCode*> GeneratedCode::load_jitdump(const Module& file, bool timed) {
  std::vector<const JitCode*> loaded;
  RangeMap<RuntimeAddress, bool> earlier;
  size_t ambiguous = 0;
  size_t without_lines = 0;
  for (JitCode& code : parse_jitdump(jitdump_bytes_.emplace_back(binaries_.jit_file(file)))) {
    if (!timed || code.time == 0) {
      code.time = 0;
      ambiguous += earlier.assign(code.start, code.start + code.size, true) ? 1 : 0;
    }
    without_lines += code.lost_lines ? 1 : 0;
    loaded.push_back(&keep(std::move(code)));
  }
  std::ranges::reverse(loaded);
  if (without_lines > 0) {
    diagnostics_.note("{}: the source lines of {} are damaged, and left out", file.path,
                      count_of(without_lines, "function"));
  }
  if (ambiguous > 0) {
    diagnostics_.note(
        "{}: {} took the place of earlier code and name its samples too; recording with {} tells "
        "them apart",
        file.path, count_of(ambiguous, "function"), diagnostics_.perf_option("-k", "mono"));
  }
  return loaded;
}

Module GeneratedCode::perf_map_of(const Module& mapped) {
  return {.path = fmt::format("/tmp/perf-{}.map", mapped.process),
          .recorded_by = mapped.recorded_by,
          .recorded_from = mapped.recorded_from,
          .host = mapped.host,
          .process = mapped.process,
          .is_process_new = mapped.is_process_new};
}

std::vector<Placement> GeneratedCode::listed_inside(const Module& mapped) {
  const auto [entry, is_new] = listed_by_process_.try_emplace(mapped.process);
  if (is_new) {
    const std::string text = binaries_.jit_file(perf_map_of(mapped));
    if (text.empty() && binaries_.is_recording()) {  // It may yet be written.
      listed_by_process_.erase(entry);
      return {};
    }
    for (const JitCode& code : parse_perf_map(text))
      entry->second.assign(code.start, code.start + code.size, fileless({code.start, code.size}));
  }
  std::vector<Placement> inside;
  const Placement& outer = mapped.placement;
  entry->second.for_each(outer.start, end_of(outer), [&](const Placement& code) {
    if (outer.start <= code.start && end_of(code) <= end_of(outer)) inside.push_back(code);
  });
  return inside;
}

}  // namespace inlinegrind
