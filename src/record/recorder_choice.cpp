// The program waits until a recorder is ready. So the sure way to learn whether one works here is
// to start it, and to try the next if it does not.
#include "record/recorder_choice.h"

#include "base/io/input.h"
#include "record/builtin/sampler.h"
#include "record/heaptrack/heaptrack_recorder.h"
#include "record/perf/perf_recorder.h"
#include "record/valgrind/valgrind_recorder.h"

namespace inlinegrind {
namespace {

struct RecorderRow {
  RecorderKind kind;
  std::string_view title;
  std::unique_ptr<Recorder> (*make)(const RecordRequest& request);
};

constexpr std::array kRecorders = {
    RecorderRow{RecorderKind::kPerf, "perf", perf_recorder},
    RecorderRow{RecorderKind::kBuiltin, "the built-in sampler", builtin_recorder},
    RecorderRow{RecorderKind::kValgrind, "Valgrind", valgrind_recorder},
    RecorderRow{RecorderKind::kHeaptrack, "heaptrack", heaptrack_recorder},
    RecorderRow{RecorderKind::kDhat, "Valgrind's DHAT", dhat_recorder},
};

/// Why perf would answer this request worse than the built-in sampler. Empty if it would not.
std::string_view reason_against_perf(const RecordRequest& request) {
  const std::string path = request.attaches() ? fmt::format("/proc/{}/exe", request.pids.front())
                                              : find_program(request.program());
  if (!request.attaches() && gains_privileges(path)) return "perf cannot follow a setuid program";
  if (request.wall && !uses_ptrace(path)) return "it measures waits better than perf";
  return {};
}

}  // namespace

RecorderChoice::RecorderChoice(const RecordRequest& request, RecorderSetup setup,
                               Diagnostics& diagnostics)
    : request_(request), setup_(setup), diagnostics_(diagnostics), storage_(request) {
  check_recordable(request);
  if (request.heap && Input(find_program(request.program())).peek(2) == "#!") {
    diagnostics.caution(
        "{} is a script; --heap records its interpreter, and no program that it starts",
        request.program());
  }
}

std::unique_ptr<RecordedRun> RecorderChoice::start_run() {
  if (recorder_) return start("");
  if (request_.recorder != RecorderKind::kAuto) return start_with(request_.recorder, "");

  const std::string_view against_perf = request_.heap ? "" : reason_against_perf(request_);
  std::pair order = request_.heap ? std::pair(RecorderKind::kHeaptrack, RecorderKind::kDhat)
                                  : std::pair(RecorderKind::kPerf, RecorderKind::kBuiltin);
  if (!against_perf.empty()) std::swap(order.first, order.second);
  try {
    return start_with(order.first, against_perf.empty() ? "it works here" : against_perf);
  } catch (const Unavailable& first) {
    try {
      return start_with(order.second, first.reason());
    } catch (const Unavailable& second) {
      throw Error("no recorder works here: {}. Also, {}", first.what(), second.what());
    }
  }
}

std::unique_ptr<RecordedRun> RecorderChoice::start_with(RecorderKind kind, std::string_view why) {
  const RecorderRow& row = *std::ranges::find(kRecorders, kind, &RecorderRow::kind);
  recorder_ = row.make(request_);
  std::string line;
  if (request_.attaches() && !request_.duration) {
    line = fmt::format(" {} until it ends, or until Ctrl-C{}", request_.program(),
                       why.empty() ? "" : ",");
  }
  if (!why.empty()) line += fmt::format(" with {}, because {}", row.title, why);
  return start(line.empty() || request_.quiet ? "" : "recording" + line);
}

std::unique_ptr<RecordedRun> RecorderChoice::start(std::string announcement) {
  return std::make_unique<RecordedRun>(
      *recorder_, Assignment{request_, setup_.keeps_stdout_clean, std::move(announcement)}, setup_,
      storage_, diagnostics_);
}

}  // namespace inlinegrind
