#include "replay/locator.h"

namespace inlinegrind {

LocationId Locator::intern(const AddressSpace& space, RuntimeAddress address, bool is_return) {
  Location location{.offset = FileOffset(address.value()), .is_return = is_return};
  const RuntimeAddress meant = is_return ? address - 1 : address;
  const Mapping* mapping = space.find(meant);
  if (mapping == nullptr) return profile_.locations.intern(location);
  location.module = mapping->module;
  location.offset = mapping->placement.offset_of(address);
  const JitCode* code = mapping->named_code;
  if (code == nullptr) return profile_.locations.intern(location);
  const uint64_t offset = meant - mapping->placement.start;
  location.frame = frame_in(*mapping, offset);
  location.naming = Naming::kFinal;
  const LocationId id = profile_.locations.intern(location);
  if (!code->eh_frame.empty()) generated_.try_emplace(id, code, offset);
  return id;
}

std::optional<UnwindRule> Locator::generated_rule(LocationId location) {
  const auto place = generated_.find(location);
  if (place == generated_.end()) return std::nullopt;
  return generated_tables_.rule_at(*place->second.first, place->second.second);
}

FrameId Locator::frame_in(const Mapping& mapping, uint64_t offset) {
  const JitCode& code = *mapping.named_code;
  if (code.name.empty()) return profile_.unresolved_frame(mapping.module);
  Function function{.module = mapping.module, .name = profile_.strings.intern(code.name)};
  if (!code.lines.empty()) function.file = profile_.strings.intern(code.lines.front().file);
  Frame frame{.function = profile_.add_function(function), .file = function.file};
  for (const JitLine& line : code.lines) {
    if (line.offset > offset) break;
    frame.file = profile_.strings.intern(line.file);
    frame.line = line.line;
  }
  return profile_.frames.intern(frame);
}

LocationId Locator::truncation_mark() {
  if (!truncation_mark_) truncation_mark_ = profile_.truncation_mark();
  return truncation_mark_;
}

}  // namespace inlinegrind
