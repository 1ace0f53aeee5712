#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_cursor.h"

namespace inlinegrind {

struct ElfNote {
  uint32_t type = 0;
  /// With its closing NUL.
  std::string_view name;
  ByteCursor description;
};

/// Takes the next of a run of notes aligned to four bytes.
inline ElfNote take_note(ByteCursor& notes) {
  const auto skip_padding = [&](uint32_t size) {
    notes.skip(std::min<size_t>(-size & 3, notes.size()));
  };
  const uint32_t name_size = notes.u32();
  const uint32_t description_size = notes.u32();
  ElfNote note{.type = notes.u32(), .name = notes.bytes(name_size)};
  skip_padding(name_size);
  note.description = notes.take(description_size);
  skip_padding(description_size);
  return note;
}

}  // namespace inlinegrind
