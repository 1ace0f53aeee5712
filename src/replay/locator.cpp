#include "replay/locator.h"

namespace inlinegrind {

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
