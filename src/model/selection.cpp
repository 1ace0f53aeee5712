#include "model/selection.h"

#include <algorithm>

#include "base/error.h"
#include "model/waiting.h"

namespace inlinegrind {
namespace {

[[noreturn]] void cannot_select(std::string_view option, std::string_view missing) {
  throw Error("{} cannot be answered: the samples have no {}", option, missing);
}

template <class Wanted, class Value>
bool is_wanted(const std::vector<Wanted>& wanted, const std::optional<Value>& value,
               std::string_view option, std::string_view missing) {
  if (wanted.empty()) return true;
  if (!value) cannot_select(option, missing);
  return std::find(wanted.begin(), wanted.end(), *value) != wanted.end();
}

}  // namespace

bool Selection::accepts(const SampleOrigin& origin) const {
  if ((from || to || survey != nullptr) && !origin.time) cannot_select("--time", "time");
  if (survey != nullptr && origin.time) {
    if (is_real_time(*origin.time))
      *survey = {std::min(survey->first, *origin.time), std::max(survey->last, *origin.time)};
    return false;
  }
  bool thread = is_wanted(threads, origin.thread, "--only-comm", "thread name");
  if (takes_thread) {
    if (!origin.thread) cannot_select("--match-comm", "thread name");
    thread = (thread && !threads.empty()) || takes_thread(*origin.thread);
  }
  const bool pid = is_wanted(pids, origin.pid, "--only-pid", "pid (perf script -F +pid prints it)");
  const bool tid = is_wanted(tids, origin.tid, "--only-tid", "tid");
  const bool cpu =
      is_wanted(cpus, origin.cpu, "--only-cpu", "CPU (perf record --sample-cpu records it)");
  return thread && pid && tid && cpu && (!from || origin.time >= from) &&
         (!to || origin.time <= to);
}

}  // namespace inlinegrind
