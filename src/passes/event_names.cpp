#include "passes/event_names.h"

#include <algorithm>

#include "base/text.h"
#include "model/units.h"

namespace inlinegrind {
namespace {

/// The letters that perf takes after an event, as in "cycles:upp".
bool are_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of("ukhpPGHISDWebR") == std::string_view::npos;
}

/// Terms that say how to sample an event, and not what it counts.
bool is_sampling_term(std::string_view term) {
  return is_one_of(take_until(term, '='), "period freq call-graph stack-size max-stack time");
}

/// "cpu/cycles,period=9/" and "cycles/freq=99/" both give "cycles". `terms` stood between slashes.
std::string without_terms(std::string_view head, std::string_view terms) {
  std::string counted;
  while (!terms.empty()) {
    const std::string_view term = take_until(terms, ',');
    if (!is_sampling_term(term)) counted.append(counted.empty() ? "" : ",").append(term);
  }
  if (counted.empty()) return std::string(head);
  return head == "cpu" ? counted : fmt::format("{}/{}/", head, counted);
}

}  // namespace

EventMeaning meaning_of(std::string_view event) {
  std::string modifiers;
  std::string name(event);
  if (std::ranges::count(event, '/') == 2) {
    const std::string_view head = take_until(event, '/');
    const std::string_view terms = take_until(event, '/');
    consume_prefix(event, ":");
    if (event.empty() || are_modifiers(event)) {
      name = without_terms(head, terms);
      modifiers = event;
    }
  }
  if (const size_t colon = name.rfind(':');
      colon != std::string::npos && are_modifiers(std::string_view(name).substr(colon + 1))) {
    modifiers += name.substr(colon + 1);
    name.erase(colon);
  }

  // Both clocks are the time that a thread spent on a CPU.
  if (name == "task-clock") name = "cpu-clock";
  if (name == "cpu-cycles") name = "cycles";
  if (name == "faults") name = "page-faults";
  const auto has = [&](char letter) { return modifiers.find(letter) != std::string::npos; };
  // The kernel alone, and guests alone, are measurements of their own.
  if (has('k') && !has('u')) name += ":k";
  if (has('G') && !has('H')) name += ":G";
  return {name, has('u') && !has('k')};
}

bool measures_speed(const Event& event) {
  if (is_one_of(event.name, "off-cpu offcpu-time")) return false;
  // Xdebug calls its time "Time_(10ns)".
  return units_per(event.unit, "nanoseconds") != 0 || event.name.starts_with("Time") ||
         is_one_of(meaning_of(event.name).name, "cpu-clock cycles ref-cycles instructions Ir wall");
}

std::string as_identifier(std::string_view event) {
  std::string name(event);
  std::ranges::replace_if(name, [](char c) { return !is_word_char(c); }, '_');
  if (name.empty() || is_digit(name[0])) name.insert(0, "_");
  return name;
}

}  // namespace inlinegrind
