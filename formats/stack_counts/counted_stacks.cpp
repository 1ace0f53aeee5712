#include "formats/stack_counts/counted_stacks.h"

#include <algorithm>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

struct TracedFrame {
  /// Empty if the tracer had none.
  std::string_view symbol;
  std::string_view module;
  std::optional<uint64_t> address;
  std::optional<uint32_t> symbol_offset;
};

/// "work+16", "work+0x10", "demo`work+0x10", "0x4005d0", or "4005d0 work+16 (/opt/demo)".
TracedFrame parse_traced_frame(std::string_view text) {
  // Fewer digits could be a word, such as "add" in "add (app.py:3)".
  constexpr size_t kLeastAddressDigits = 6;
  TracedFrame frame;
  std::string_view rest = text;
  if (const std::string_view word = take_word(rest);
      word.size() >= kLeastAddressDigits && !rest.empty() && std::ranges::any_of(word, is_digit) &&
      (frame.address = parse_hex(word))) {
    text = trim(rest);
    const size_t open = text.rfind(" (");
    if (open != std::string_view::npos && text.ends_with(')') &&
        contains("/[", text.substr(open + 2, 1))) {
      frame.module = text.substr(open + 2, text.size() - open - 3);
      text = text.substr(0, open);
    }
  } else if (contains(word, "`")) {
    frame.module = take_until(text, '`');
  }
  if (frame.module == "[unknown]") frame.module = {};
  if (const size_t plus = text.rfind('+'); plus != std::string_view::npos && plus > 0) {
    std::string_view digits = text.substr(plus + 1);
    const int base = consume_prefix(digits, "0x") ? 16 : 10;
    frame.symbol_offset = parse_number<uint32_t>(digits, base);
    if (frame.symbol_offset) text = text.substr(0, plus);
  }
  const std::optional<uint64_t> bare = text.starts_with("0x") ? parse_hex(text) : std::nullopt;
  if (bare) frame.address = bare;
  if (!bare && text != "[unknown]") frame.symbol = text;
  return frame;
}

/// The text does not mark the kernel's frames, but Linux's stacks end in one of few functions.
bool enters_kernel(const TracedFrame& frame) {
  return frame.symbol.empty()
             ? frame.module.empty() && frame.address.value_or(0) >> 48 == 0xffff
             : starts_with_any(frame.symbol,
                               "entry_SYSCALL entry_SYSENTER entry_INT80 asm_exc_ asm_sysvec_ "
                               "asm_common_interrupt ret_from_fork secondary_startup_64 "
                               "common_startup_64 el0t_ el0_sync el0_irq __secondary_switched "
                               "__primary_switched") ||
                   is_one_of(frame.symbol,
                             "page_fault async_page_fault apic_timer_interrupt ret_from_intr");
}

}  // namespace

void CountedStack::add_frame(std::string_view line) {
  check_stack_depth(lines_.size() + 1);
  auto known = by_text_.find(line);
  if (known == by_text_.end()) {
    const std::string_view text = texts_.keep(line);
    known =
        by_text_.emplace(text, known_.push({text, enters_kernel(parse_traced_frame(text))})).first;
  }
  lines_.push_back(known->second);
}

void CountedStack::end_part() {
  if (second_part_ == 0) second_part_ = lines_.size();
}

void CountedStack::add_key(std::string_view key) {
  constexpr size_t kMostKeys = 64;
  if (key.empty()) return;
  if (labels_.others.size() == kMostKeys) throw Error("a stack has more than {} keys", kMostKeys);
  const StringId text = profile_.strings.intern(key);
  if (!labels_.thread && !parse_number<int64_t>(key)) {
    labels_.thread = text;
  } else {
    labels_.others.push_back(
        {profile_.strings.intern(fmt::format("key{}", labels_.others.size() + 1)), text});
  }
}

void CountedStack::set_task(std::string_view name, std::optional<int32_t> pid) {
  labels_.thread = profile_.strings.intern(name);
  labels_.pid = pid;
}

void CountedStack::take_last_frame_as_task() {
  if (labels_.thread || lines_.empty()) return;
  set_task(known_[lines_.back()].text, std::nullopt);
  lines_.pop_back();
}

LocationId CountedStack::locate(LineId line, bool in_kernel, bool is_caller) {
  LocationId& id = known_[line].locations.at(in_kernel ? 1 : 0).at(is_caller ? 1 : 0);
  if (id) return id;
  const TracedFrame frame = parse_traced_frame(known_[line].text);
  const std::string_view path = in_kernel && frame.module.empty() ? kKernelPath : frame.module;
  Location location{.naming = Naming::kFinal};
  if (!path.empty()) location.module = profile_.add_module({.path = std::string(path)});
  if (!frame.symbol.empty()) location.frame = profile_.named_frame(location.module, frame.symbol);
  if (frame.address && frame.module.starts_with('/') && !in_kernel) {
    // This is all that perf script prints, so the binary can be checked and used in the same way.
    location.offset = FileOffset(*frame.address);
    location.symbol_offset = frame.symbol_offset.value_or(Location::kNoSymbolOffset);
    location.is_return = is_caller;
    location.naming = Naming::kPrintedAddress;
  } else if (!location.frame) {
    location.frame = profile_.unresolved_frame(location.module);
    if (frame.address && path.empty()) {
      location.offset = FileOffset(*frame.address);
      context_.diagnostics.explain(
          LossKind::kUnresolved,
          "a tracer can name a program's frames only while it runs; stop the tracer first");
    }
  }
  return id = profile_.locations.intern(location);
}

void CountedStack::count(EventId event, Cost cost) {
  SampleOrigin origin{.pid = labels_.pid};
  if (labels_.thread) origin.thread = profile_.strings[labels_.thread];
  if (!context_.builder.selects(origin)) {
    context_.builder.filter_out(event, cost);
    return clear();
  }
  const auto is_entry = [&](LineId line) { return known_[line].enters_kernel; };
  // A script may name the program's stack before the kernel's.
  const auto second = lines_.begin() + static_cast<ptrdiff_t>(second_part_);
  if (std::none_of(lines_.begin(), second, is_entry) && std::any_of(second, lines_.end(), is_entry))
    std::rotate(lines_.begin(), second, lines_.end());
  const auto in_kernel =
      static_cast<size_t>(lines_.rend() - std::find_if(lines_.rbegin(), lines_.rend(), is_entry));
  frames_.clear();
  for (size_t depth = 0; depth < lines_.size(); ++depth)
    frames_.push_back(locate(lines_[depth], depth < in_kernel, depth != 0 && depth != in_kernel));
  const SampleId sample =
      profile_.add_sample({stacks_.intern(frames_), profile_.labels.intern(labels_)});
  context_.builder.add_cost(sample, event, cost);
  clear();
}

void CountedStack::clear() {
  lines_.clear();
  second_part_ = 0;
  labels_ = {};
}

}  // namespace inlinegrind
