// Nearly every frame is plain: it begins at a fixed distance from the stack pointer or the frame
// pointer, and holds the return address and perhaps the caller's frame pointer. A stack of such
// frames can be walked with those two registers alone. All that a step needs to know of an address
// fits into half a cache line, which is found by the run-time address in one look.
#pragma once

#include <cstdint>
#include <vector>

#include "base/fuzzing.h"
#include "binary/dwarf/unwind_table.h"
#include "model/entities.h"
#include "replay/address_space.h"

namespace inlinegrind {

struct alignas(32) PlainStep {
  enum class Kind : uint8_t { kNotPlain, kOutermost, kFromStackPointer, kFromFramePointer };

  RuntimeAddress address;
  uint64_t tag = ~uint64_t{0};
  LocationId location;
  int32_t cfa_offset = 0;
  /// From the CFA. The frame pointer's is 0 if it is not saved.
  int16_t return_address_at = 0;
  int16_t frame_pointer_at = 0;
  Kind kind = Kind::kNotPlain;

  void take_rule(const UnwindRule& rule, const RegisterNames& names);
};

class PlainSteps {
 public:
  /// `describe(step)` is called unless the address is in the cache.
  template <class Describe>
  const PlainStep& at(const AddressSpace& space, RuntimeAddress address, bool is_return,
                      Describe describe) {
    const uint64_t tag = space.tag(is_return);
    PlainStep& step = cache_[cache_index(address, tag, kCacheBits)];
    if (step.address != address || step.tag != tag) [[unlikely]] {
      PlainStep fresh{address, tag};
      describe(fresh);
      step = fresh;
    }
    return step;
  }

 private:
  static constexpr int kCacheBits = unless_fuzzing(14, 4);

  std::vector<PlainStep> cache_{size_t{1} << kCacheBits};
};

}  // namespace inlinegrind
