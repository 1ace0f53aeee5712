#include "formats/callgrind/held_lines.h"

#include <zstd.h>

#include <new>

#include "base/limits.h"
#include "base/text/text.h"

namespace inlinegrind {

void HeldLines::add(std::string_view line, bool has_newline) {
  constexpr size_t kBlockBytes = unless_fuzzing<size_t>(256 << 10, 256);
  if (open_block_.size() >= kBlockBytes) {
    std::string packed(ZSTD_compressBound(open_block_.size()), '\0');
    const size_t size =
        ZSTD_compress(packed.data(), packed.size(), open_block_.data(), open_block_.size(), 1);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    packed_blocks_.emplace_back(packed, 0, size);
    open_block_.clear();
  }
  open_block_.append(line).append(has_newline ? "\n" : "");
}

void HeldLines::for_each(const std::function<void(std::string_view, bool)>& visit) const {
  const auto visit_block = [&](std::string_view block) {
    for (std::string_view rest = block; !rest.empty();) {
      const std::string_view line = take_line(rest);
      visit(line, !rest.empty() || block.back() == '\n');
    }
  };
  std::string block;
  for (const std::string& packed : packed_blocks_) {
    block.resize(ZSTD_getFrameContentSize(packed.data(), packed.size()));
    if (ZSTD_isError(ZSTD_decompress(block.data(), block.size(), packed.data(), packed.size())) !=
        0)
      throw std::bad_alloc();
    visit_block(block);
  }
  visit_block(open_block_);
}

}  // namespace inlinegrind
