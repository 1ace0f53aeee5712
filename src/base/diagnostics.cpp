#include "base/diagnostics.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/text/wording.h"

namespace inlinegrind {

namespace {

std::vector<std::string> sorted(std::vector<std::string> messages) {
  std::sort(messages.begin(), messages.end());
  messages.erase(std::unique(messages.begin(), messages.end()), messages.end());
  return messages;
}

}  // namespace

void Diagnostics::add(Kind kind, fmt::string_view format, std::string_view message) {
  const std::lock_guard lock(mutex_);
  messages_.push_back({kind, {format.data(), format.size()}, printable(message)});
}

std::vector<std::string> Diagnostics::condensed(bool of_notes) const {
  constexpr size_t kMostAlike = 3;
  std::map<std::string_view, std::set<std::string>> by_format;
  for (const Message& message : messages_) {
    if ((message.kind == Kind::kNote) == of_notes) by_format[message.format].insert(message.text);
  }
  std::vector<std::string> shown;
  for (const auto& [format, texts] : by_format) {
    // A format such as "{}: {}" does not tell what its messages are about.
    const bool has_words =
        std::ranges::any_of(format, [](unsigned char one) { return std::isalpha(one) != 0; });
    if (has_words && texts.size() > kMostAlike) {
      shown.push_back(fmt::format("{} (and {} more like this)", *texts.begin(), texts.size() - 1));
    } else {
      shown.insert(shown.end(), texts.begin(), texts.end());
    }
  }
  return sorted(std::move(shown));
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
         std::ranges::none_of(messages_, [](const auto& one) { return one.kind == Kind::kDamage; });
}

std::vector<std::string> Diagnostics::warnings() const {
  const std::lock_guard lock(mutex_);
  std::set<std::pair<double, std::string_view>> largest_first;
  for (const Loss& loss : losses_) {
    const double share =
        static_cast<double>(loss.part) / static_cast<double>(std::max<int64_t>(loss.whole, 1));
    if (!loss.is_small()) largest_first.emplace(-share, loss.message);
  }
  std::vector<std::string> shown;
  shown.reserve(largest_first.size());
  for (const auto& [share, message] : largest_first) shown.emplace_back(message);
  for (std::string& message : condensed(false)) shown.push_back(std::move(message));
  return shown;
}

std::vector<std::string> Diagnostics::notes() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> shown = condensed(true);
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

void PositionWarnings::add(uint64_t position, std::string_view problem) {
  if (++count_ <= kShown) diagnostics_.warn("{}: {} {}: {}", file_, unit_, position, problem);
}

void PositionWarnings::finish() {
  if (count_ > kShown) {
    diagnostics_.warn("{}: there are {} like these", file_,
                      count_of(count_ - kShown, "more problem"));
  }
}

}  // namespace inlinegrind
