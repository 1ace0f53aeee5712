#include "model/provenance.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

// Stored files hold these words, so they may never change.
constexpr std::array<std::pair<std::string_view, std::string Provenance::*>, 5> kFactTopics = {{
    {"Recorded: ", &Provenance::date},
    {"Processor: ", &Provenance::processor},
    {"Cores: ", &Provenance::cores},
    {"Kernel: ", &Provenance::kernel},
    {"Recorder: ", &Provenance::recorder},
}};

Provenance stated_by(const Metadata& metadata) {
  Provenance all;
  for (std::string_view comment : metadata.comments) {
    for (const auto& [topic, fact] : kFactTopics) {
      if (!consume_prefix(comment, topic)) continue;
      Provenance one;
      one.*fact = trim(comment);
      all.include(one);
      break;
    }
  }
  return all;
}

}  // namespace

void Provenance::set_date(int64_t seconds_since_epoch) {
  const time_t seconds = seconds_since_epoch;
  std::tm time{};
  if (seconds <= 0 || ::gmtime_r(&seconds, &time) == nullptr) return;
  std::array<char, 32> text{};
  date.assign(text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &time));
}

void Provenance::set_perf_version(std::string_view version) {
  version = trim(version);
  recorder = version.empty() || is_digit(version.front())
                 ? std::string(trim(fmt::format("perf {}", version)))
                 : std::string(version);
}

void Provenance::include(const Provenance& other) {
  for (const auto& [topic, fact] : kFactTopics) {
    std::string& known = this->*fact;
    const std::string& added = other.*fact;
    if (added.empty() || added == known) continue;
    if (known.empty()) {
      known = added;
    } else if (fact == &Provenance::date) {
      if (added < known) known = added;
    } else {
      known = kVarious;
    }
  }
}

bool Provenance::is_stated_in(std::string_view comment) {
  return std::ranges::any_of(kFactTopics,
                             [&](const auto& fact) { return comment.starts_with(fact.first); });
}

Provenance Provenance::of(const Metadata& metadata) {
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  Provenance stated = stated_by(metadata);
  if (stated.date.empty()) stated.set_date(metadata.time_nanos / kNanosPerSecond);
  return stated;
}

Provenance Provenance::take_from(Metadata& metadata) {
  Provenance stated = stated_by(metadata);
  std::erase_if(metadata.comments, is_stated_in);
  return stated;
}

void Provenance::add_to(Metadata& metadata) const {
  for (const auto& [topic, fact] : kFactTopics) {
    if (!(this->*fact).empty()) metadata.add_comment(fmt::format("{}{}", topic, this->*fact));
  }
  // A fixed place keeps the comments in their order when an output is converted again.
  std::ranges::stable_partition(metadata.comments, is_stated_in);
}

}  // namespace inlinegrind
