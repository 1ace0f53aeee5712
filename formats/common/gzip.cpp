#include "formats/common/gzip.h"

#include <libdeflate.h>

#include "base/io/handles.h"

namespace inlinegrind {

std::string gzip(std::string_view plain) {
  constexpr int kQuickCompression = 3;
  const CHandle<libdeflate_compressor, libdeflate_free_compressor> compressor(
      libdeflate_alloc_compressor(kQuickCompression));
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), plain.size()), '\0');
  packed.resize(libdeflate_gzip_compress(compressor.get(), plain.data(), plain.size(),
                                         packed.data(), packed.size()));
  return packed;
}

}  // namespace inlinegrind
