#include "replay/locator.h"

namespace inlinegrind {

LocationId Locator::intern(const AddressSpace& space, RuntimeAddress address, bool is_return) {
  Location location{.offset = FileOffset(address.value()), .is_return = is_return};
  const RuntimeAddress meant = is_return ? address - 1 : address;
  if (const Mapping* mapping = space.find(meant)) {
    location.module = mapping->module;
    location.offset = mapping->placement.offset_of(address);
    if (mapping->named_code != nullptr) {
      location.frame = frame_in(*mapping, meant - mapping->placement.start);
      location.naming = Naming::kFinal;
    }
  }
  return profile_.locations.intern(location);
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
