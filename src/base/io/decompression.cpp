// Unpacks gzip, bzip2, xz and zstd as a stream, each through its own library. As with their tools,
// a file may hold several compressed members, which are read one after the other.
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/io/handles.h"

namespace inlinegrind {
namespace {

constexpr size_t kUnpackedBlockBytes = size_t{64} << 10;
/// So many bytes tell the formats apart.
constexpr size_t kMagicBytes = 10;
/// A file can be made that unpacks to itself.
constexpr size_t kMostPackings = 24;

/// The bytes that one step of unpacking may take, and the room that it may fill.
struct Buffers {
  std::span<char> in;
  std::span<char> out;
};

/// One library's state for one member.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Shortens both buffers by what it has used, and returns whether the member has ended. `in` is
  /// empty only at the end of the input. Throws Error if the data is damaged.
  virtual bool unpack(Buffers& buffers) = 0;
};

/// Runs `step` on a stream of zlib, bzip2 or xz, which name their fields alike.
template <class Stream, class Step>
auto advance_stream(Stream& stream, Buffers& buffers, Step step) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(buffers.in.data());
  stream.avail_in = static_cast<unsigned>(buffers.in.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(buffers.out.data());
  stream.avail_out = static_cast<unsigned>(buffers.out.size());
  const auto status = step();
  buffers = {buffers.in.last(stream.avail_in), buffers.out.last(stream.avail_out)};
  return status;
}

class GzipCodec final : public Codec {
 public:
  GzipCodec() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipCodec() override { inflateEnd(&stream_); }

  bool unpack(Buffers& buffers) override {
    const int status =
        advance_stream(stream_, buffers, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_DATA_ERROR) throw Error("the gzip data is damaged: {}", stream_.msg);
    return status == Z_STREAM_END;
  }

 private:
  z_stream stream_{};
};

class Bzip2Codec final : public Codec {
 public:
  Bzip2Codec() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Codec() override { BZ2_bzDecompressEnd(&stream_); }

  bool unpack(Buffers& buffers) override {
    const int status = advance_stream(stream_, buffers, [&] { return BZ2_bzDecompress(&stream_); });
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status < BZ_OK) throw Error("the bzip2 data is damaged");
    return status == BZ_STREAM_END;
  }

 private:
  bz_stream stream_{};
};

/// The library joins members itself, since it knows what padding may lie between them.
class XzCodec final : public Codec {
 public:
  XzCodec() {
    if (lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK)
      throw std::bad_alloc();
  }
  ~XzCodec() override { lzma_end(&stream_); }

  bool unpack(Buffers& buffers) override {
    const lzma_action action = buffers.in.empty() ? LZMA_FINISH : LZMA_RUN;
    const lzma_ret status =
        advance_stream(stream_, buffers, [&] { return lzma_code(&stream_, action); });
    if (status == LZMA_MEM_ERROR) throw Error("the xz data asks for more memory than there is");
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR)
      throw Error("the xz data is damaged");
    return status == LZMA_STREAM_END;
  }

 private:
  lzma_stream stream_{};
};

class ZstdCodec final : public Codec {
 public:
  ZstdCodec() {
    if (!stream_) throw std::bad_alloc();
  }

  bool unpack(Buffers& buffers) override {
    ZSTD_inBuffer in{buffers.in.data(), buffers.in.size(), 0};
    ZSTD_outBuffer out{buffers.out.data(), buffers.out.size(), 0};
    const size_t status = ZSTD_decompressStream(stream_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) throw Error("zstd: {}", ZSTD_getErrorName(status));
    buffers = {buffers.in.subspan(in.pos), buffers.out.subspan(out.pos)};
    return status == 0;
  }

 private:
  CHandle<ZSTD_DStream, ZSTD_freeDStream> stream_{ZSTD_createDStream()};
};

struct Packing {
  std::string_view name;
  bool (*starts)(std::string_view head);
  std::unique_ptr<Codec> (*new_codec)();
  /// Its own tool passes over other bytes after the last member, such as a tape's padding.
  bool allows_trailer;
};

template <class Kind>
std::unique_ptr<Codec> new_codec_of() {
  return std::make_unique<Kind>();
}

constexpr std::array kPackings = {
    Packing{"gzip", [](std::string_view head) { return head.starts_with("\x1f\x8b"); },
            new_codec_of<GzipCodec>, true},
    // A text may begin with these letters too, so the mark of a block, or of the end, must follow.
    Packing{"bzip2",
            [](std::string_view head) {
              return head.starts_with("BZh") &&
                     (head.ends_with("1AY&SY") || head.ends_with("\x17\x72\x45\x38\x50\x90"));
            },
            new_codec_of<Bzip2Codec>, true},
    Packing{"xz", [](std::string_view head) { return head.starts_with("\3757zXZ"); },
            new_codec_of<XzCodec>, false},
    // pzstd starts with a frame that is to be skipped.
    Packing{"zstd",
            [](std::string_view head) {
              return head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18");
            },
            new_codec_of<ZstdCodec>, false},
};

/// Null if the bytes are not compressed.
const Packing* packing_of(std::string_view bytes) {
  for (const Packing& packing : kPackings) {
    if (packing.starts(bytes.substr(0, kMagicBytes))) return &packing;
  }
  return nullptr;
}

/// Unpacks a block at a time. Damage shows only some way after it, so nothing is used of the block
/// in which it does.
class Decompressor final : public ByteSource {
 public:
  /// Throws Error if not even the first block is whole.
  explicit Decompressor(std::unique_ptr<ByteSource> packed)
      : packed_(std::move(packed)), packing_(packing_of(next_packed(kMagicBytes))) {
    if (packing_ == nullptr) throw Error("cannot decompress: it is not gzip, bzip2, xz or zstd");
    codec_ = packing_->new_codec();
    unpack_block();
    if (!damage_.empty()) throw Error("cannot decompress: {}", damage_);
  }

  bool holds_compressed_data() const { return packing_of(unpacked_) != nullptr; }

  size_t read_some(char* buffer, size_t size) override {
    if (unpacked_.empty()) unpack_block();
    const size_t count = unpacked_.copy(buffer, size);
    unpacked_.remove_prefix(count);
    return count;
  }

  std::string damage() const override { return damage_.empty() ? packed_->damage() : damage_; }

 private:
  /// The bytes that are next to be unpacked. There are fewer than `needed` only at the end.
  std::string_view next_packed(size_t needed) {
    while (pending_.size() < needed) {
      const size_t kept = pending_.size();
      if (kept != 0) std::memmove(in_.data(), pending_.data(), kept);
      const size_t count = packed_->read_some(in_.data() + kept, in_.size() - kept);
      pending_ = {in_.data(), kept + count};
      if (count == 0) break;
    }
    return {pending_.data(), pending_.size()};
  }

  void unpack_block() {
    std::span<char> room(out_);
    try {
      while (codec_ && !room.empty()) room = unpack_into(room);
      unpacked_ = {out_.data(), out_.size() - room.size()};
    } catch (const Error& error) {
      damage_ = error.what();
      codec_ = nullptr;
    }
  }

  /// Returns the room that is left.
  std::span<char> unpack_into(std::span<char> room) {
    const size_t offered = next_packed(1).size();
    Buffers left{pending_, room};
    const bool has_ended = codec_->unpack(left);
    pending_ = left.in;
    if (has_ended) {
      const std::string_view next = next_packed(kMagicBytes);
      const bool goes_on = packing_->allows_trailer ? packing_of(next) == packing_ : !next.empty();
      codec_ = goes_on ? packing_->new_codec() : nullptr;
    } else if (left.in.size() == offered && left.out.size() == room.size()) {
      throw Error("the {} data is cut short", packing_->name);
    }
    return left.out;
  }

  std::unique_ptr<ByteSource> packed_;
  std::array<char, kUnpackedBlockBytes> in_{};
  std::array<char, kUnpackedBlockBytes> out_{};
  std::span<char> pending_;
  std::string_view unpacked_;
  const Packing* packing_;
  /// Null after the last member, and after damage.
  std::unique_ptr<Codec> codec_;
  std::string damage_;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}

  size_t read_some(char* buffer, size_t size) override {
    const size_t count = rest_.copy(buffer, size);
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> packed) {
  for (size_t packings = 0; packings < kMostPackings; ++packings) {
    auto unpacked = std::make_unique<Decompressor>(std::move(packed));
    if (!unpacked->holds_compressed_data()) return unpacked;
    packed = std::move(unpacked);
  }
  throw Error("cannot decompress: it is compressed more than {} times over", kMostPackings);
}

std::string decompress(std::string_view packed) {
  if (packing_of(packed) == nullptr) return std::string(packed);
  const std::unique_ptr<ByteSource> source = decompressed(std::make_unique<MemorySource>(packed));
  std::string bytes;
  std::array<char, kUnpackedBlockBytes> block{};
  while (const size_t count = source->read_some(block.data(), block.size()))
    bytes.append(block.data(), count);
  if (!source->damage().empty()) throw Error("cannot decompress: {}", source->damage());
  return bytes;
}

}  // namespace inlinegrind
