#include "base/diagnostics.h"

#include <algorithm>

#include "base/wording.h"

namespace inlinegrind {

void Diagnostics::add(std::vector<std::string>& messages, std::string message) {
  const std::lock_guard lock(mutex_);
  messages.push_back(std::move(message));
}

std::vector<std::string> Diagnostics::sorted(const std::vector<std::string>& messages) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> result = messages;
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

void PlaceWarnings::add(uint64_t place, std::string_view problem) {
  if (++count_ <= kShown) diagnostics_.warn("{}: {} {}: {}", file_, unit_, place, problem);
}

void PlaceWarnings::finish() {
  if (count_ > kShown) {
    diagnostics_.warn("{}: there are {} like these", file_,
                      count_of(count_ - kShown, "more problem"));
  }
}

}  // namespace inlinegrind
