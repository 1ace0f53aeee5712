#include "base/diagnostics.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/escaping.h"
#include "base/wording.h"

namespace inlinegrind {

namespace {

std::vector<std::string> sorted(std::vector<std::string> messages) {
  std::sort(messages.begin(), messages.end());
  messages.erase(std::unique(messages.begin(), messages.end()), messages.end());
  return messages;
}

}  // namespace

void Diagnostics::add(Kind kind, std::string_view message) {
  const std::lock_guard lock(mutex_);
  messages_.emplace_back(kind, printable(message));
}

void Diagnostics::lose(Loss loss) {
  const std::lock_guard lock(mutex_);
  if (loss.part > 0) losses_.push_back(std::move(loss));
}

void Diagnostics::explain(LossKind kind, std::string_view cause) {
  const std::lock_guard lock(mutex_);
  causes_.emplace_back(kind, printable(cause));
}

void Diagnostics::set_flawed_percent(double share) {
  const std::lock_guard lock(mutex_);
  flawed_percent_ = share;
}

std::string Diagnostics::perf_option(std::string_view option, std::string_view value) const {
  if (!runs_perf_) return fmt::format("{}{}{}", option, value.empty() ? "" : " ", value);
  return fmt::format("--perf-arg={}{}{}", option,
                     option.starts_with("--") && !value.empty() ? "=" : "", value);
}

bool Diagnostics::is_within(double tolerance) const {
  const std::lock_guard lock(mutex_);
  const auto is_tolerated = [&](const Loss& loss) {
    return (loss.kind == LossKind::kCutOff || loss.kind == LossKind::kUnresolved) &&
           flawed_percent_ <= tolerance;
  };
  return std::ranges::all_of(losses_, is_tolerated) &&
         std::ranges::none_of(messages_,
                              [](const auto& one) { return one.first == Kind::kDamage; });
}

std::vector<std::string> Diagnostics::warnings() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> shown;
  for (const auto& [kind, message] : messages_) {
    if (kind != Kind::kNote) shown.push_back(message);
  }
  for (const Loss& loss : losses_) {
    if (!loss.is_small()) shown.push_back(loss.message);
  }
  return sorted(std::move(shown));
}

std::vector<std::string> Diagnostics::notes() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> shown;
  for (const auto& [kind, message] : messages_) {
    if (kind == Kind::kNote) shown.push_back(message);
  }
  std::vector<std::string> small;
  for (const Loss& loss : losses_) {
    if (loss.is_small()) {
      small.push_back(fmt::format("{} {}", percent(loss.part, loss.whole), loss.brief));
      continue;
    }
    for (const auto& [kind, cause] : causes_) {
      if (kind == loss.kind) shown.push_back(cause);
    }
  }
  if (!small.empty())
    shown.push_back(fmt::format("small losses: {}", fmt::join(sorted(std::move(small)), ", ")));
  return sorted(std::move(shown));
}

std::vector<Loss> Diagnostics::losses() const {
  const std::lock_guard lock(mutex_);
  return losses_;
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
