#include "replay/unwind/plain_steps.h"

#include <span>
#include <utility>

namespace inlinegrind {

PlainRule::PlainRule(const UnwindRule& rule, const RegisterNames& names) {
  if (rule.signal_frame || rule.is_inferred || !rule.stages.empty()) return;
  if (rule.outermost) {
    kind = Kind::kOutermost;
    return;
  }
  if (rule.return_in_register || !rule.cfa_expression.empty() || !rule.computed.empty() ||
      !std::in_range<int32_t>(rule.cfa_offset)) {
    return;
  }
  cfa_offset = static_cast<int32_t>(rule.cfa_offset);
  for (const UnwindRule::Slot& slot : std::span(rule.slots).first(rule.slot_count)) {
    if (slot.from_cfa == 0 || !std::in_range<int16_t>(slot.from_cfa)) return;
    const auto from_cfa = static_cast<int16_t>(slot.from_cfa);
    if (slot.saved_register == names.return_address) return_address_at = from_cfa;
    if (slot.saved_register == names.frame_pointer) frame_pointer_at = from_cfa;
  }
  if (return_address_at == 0) return;
  if (rule.cfa_register == names.stack_pointer) kind = Kind::kFromStackPointer;
  if (rule.cfa_register == names.frame_pointer) kind = Kind::kFromFramePointer;
}

}  // namespace inlinegrind
