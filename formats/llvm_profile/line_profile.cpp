// The figures mean what llvm-profgen's do, since the compiler's thresholds are tuned to those.
#include "formats/llvm_profile/line_profile.h"

#include <algorithm>
#include <vector>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

/// A part is a set bit if it is 0. Any other is a clear bit, five bits of its value, and a bit that
/// says whether seven more follow.
uint32_t take_discriminator_part(uint32_t& packed) {
  const auto take = [&](unsigned bits) {
    return std::exchange(packed, packed >> bits) & ((1U << bits) - 1);
  };
  if (take(1) != 0) return 0;
  const uint32_t low = take(5);
  return take(1) != 0 ? take(7) << 5 | low : low;
}

/// A name that starts otherwise would be read as a count, a context, a comment or metadata.
bool is_llvm_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && !contains(" [#!", name.substr(0, 1)) &&
         printable(name) == name;
}

std::string llvm_position(std::pair<uint32_t, uint32_t> position) {
  return position.second == 0 ? std::to_string(position.first)
                              : fmt::format("{}.{}", position.first, position.second);
}

}  // namespace

Discriminator::Discriminator(uint32_t packed)
    : base(take_discriminator_part(packed)),
      duplication(std::max(take_discriminator_part(packed), 1U)) {}

bool LineProfile::can_hold(std::span<const SourceFrame> frames) {
  const auto has_name = [](const SourceFrame& frame) {
    return frame.function != nullptr && is_llvm_name(frame.function->compiled_name);
  };
  return !frames.empty() && std::ranges::all_of(frames, has_name) &&
         frames.front().function->line != 0;
}

LineProfile::Position LineProfile::position_of(const SourceFrame& frame) {
  // A line before the function's first, such as line 0, wraps around.
  return {static_cast<uint16_t>(frame.line - frame.function->line),
          Discriminator(frame.discriminator).base};
}

LineProfile::Line& LineProfile::line_at(std::span<const SourceFrame> frames, Cost total) {
  Body* body = &functions_[frames.front().function->compiled_name];
  add_checked(body->total, total);
  for (size_t level = 1; level < frames.size(); ++level) {
    body = &body->inlined[{position_of(frames[level - 1]), frames[level].function->compiled_name}];
    add_checked(body->total, total);
  }
  return body->lines[position_of(frames.back())];
}

void LineProfile::add_instruction(std::span<const SourceFrame> frames, Cost count, Cost size) {
  Cost& most = in_symbol_[&line_at(frames, multiply_checked(count, size))];
  most = std::max(most,
                  multiply_checked(count, Discriminator(frames.back().discriminator).duplication));
}

void LineProfile::add_call(std::span<const SourceFrame> frames, std::string_view callee,
                           Cost count) {
  if (is_llvm_name(callee)) add_checked(line_at(frames, 0).calls[callee], count);
}

void LineProfile::end_symbol() {
  for (const auto& [line, count] : std::exchange(in_symbol_, {})) {
    add_checked(line->count, count);
    // A call may have several copies, which each ran for a part of the line's count.
    Cost calls = 0;
    for (const auto& [callee, times] : line->calls) add_checked(calls, times);
    line->count = std::max(line->count, calls);
    greatest_ = std::max(greatest_, line->count);
  }
}

void LineProfile::add_entries(std::string_view function, Cost count) {
  add_checked(functions_[function].entries, count);
}

/// The weights of branches have 32 bits in LLVM, which makes all greater counts equal. What ran
/// stays above 0.
Cost LineProfile::scaled(Cost count) const {
  const Cost divisor = 1 + (greatest_ >> 31);
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

void LineProfile::print(Output& output) const {
  std::vector<std::pair<std::string_view, const Body*>> order;
  order.reserve(functions_.size());
  for (const auto& [name, body] : functions_) order.emplace_back(name, &body);
  std::ranges::stable_sort(order, std::greater(),
                           [](const auto& function) { return function.second->total; });
  for (const auto& [name, body] : order) {
    output.print("{}:{}:{}\n", name, scaled(body->total), scaled(body->entries));
    print(*body, 1, output);
  }
}

void LineProfile::print(const Body& body, size_t depth, Output& output) const {
  for (const auto& [position, line] : body.lines) {
    output.print("{:{}}{}: {}", "", depth, llvm_position(position), scaled(line.count));
    for (const auto& [callee, count] : line.calls) output.print(" {}:{}", callee, scaled(count));
    output.write("\n");
  }
  for (const auto& [call, callee] : body.inlined) {
    output.print("{:{}}{}: {}:{}\n", "", depth, llvm_position(call.first), call.second,
                 scaled(callee.total));
    print(callee, depth + 1, output);
  }
}

}  // namespace inlinegrind
