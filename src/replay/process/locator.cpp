#include "replay/process/locator.h"

namespace inlinegrind {

LocationId GeneratedLocations::intern(Location location, const Mapping& mapping, uint64_t offset) {
  location.frame = frame_in(mapping, offset);
  location.naming = Naming::kFinal;
  const LocationId id = profile_.locations.intern(location);
  if (!mapping.named_code->eh_frame.empty()) places_.try_emplace(id, mapping.named_code, offset);
  return id;
}

std::optional<UnwindRule> GeneratedLocations::rule_at(LocationId location) {
  const auto place = places_.find(location);
  if (place == places_.end()) return std::nullopt;
  return tables_.rule_at(*place->second.first, place->second.second);
}

FrameId GeneratedLocations::frame_in(const Mapping& mapping, uint64_t offset) {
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

LocationId Locator::intern(const AddressSpace& space, RuntimeAddress address, bool is_return) {
  Location location{.offset = FileOffset(address.value()), .is_return = is_return};
  const RuntimeAddress meant = is_return ? address - 1 : address;
  const Mapping* mapping = space.find(meant);
  if (mapping == nullptr) return profile_.locations.intern(location);
  location.module = mapping->module;
  location.offset = mapping->placement.offset_of(address);
  if (mapping->named_code == nullptr) return profile_.locations.intern(location);
  return generated_.intern(location, *mapping, meant - mapping->placement.start);
}

LocationId Locator::truncation_mark() {
  if (!truncation_mark_) truncation_mark_ = profile_.truncation_mark();
  return truncation_mark_;
}

}  // namespace inlinegrind
