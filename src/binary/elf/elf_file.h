#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/byte_cursor.h"
#include "base/file_descriptor.h"
#include "base/read_files.h"

struct Elf;

namespace inlinegrind {

enum class Machine : uint8_t { kOther, kX86, kX86_64, kArm, kAarch64 };

struct ElfSection {
  size_t index = 0;
  std::string_view name;
  uint32_t type = 0;
  uint64_t flags = 0;
  ElfRange range;
  FileOffset offset;
  uint32_t link = 0;
  uint32_t info = 0;
  uint64_t entry_size = 0;
  /// As stored, so perhaps compressed. Empty if the file has only the header.
  std::string_view bytes;

  bool is_code() const;
};

struct CodeSegment {
  ElfRange range;
  FileOffset offset;
  /// Empty in a debug-only file.
  std::string_view bytes;
};

/// What the file system said of a file when it was opened.
struct FileOrigin {
  struct stat status{};
  /// Tells the files apart that had one inode number in turn. Not every file system has it.
  std::optional<uint32_t> generation;
  /// It lies on an overlay or on FUSE, which may show another inode number than the kernel maps.
  bool has_virtual_inode = false;
};

/// Whether the process can afford to keep this open: half of its limit stays free for other uses.
bool is_spare(const FileDescriptor& descriptor);

/// Ends the run, since a file is there but cannot be used for want of memory. This is no Error,
/// which would pass for damage to the file.
[[noreturn]] void fail_for_memory(std::string_view what, uint64_t bytes);

/// An ELF file's headers and bytes. The file is mapped, and stays open only while descriptors are
/// to spare, so any number can be in use. Its const methods are thread-safe.
class ElfFile {
 public:
  /// Null unless `path` is a readable ELF file. Throws if memory or descriptors have run out.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  static std::unique_ptr<ElfFile> from_bytes(std::string path, std::string bytes);
  static std::unique_ptr<ElfFile> open(std::string path, FileDescriptor descriptor);
  /// Reads no more than the build id. Empty if there is none.
  static std::string build_id_at(const std::string& path);
  /// The same bytes in a file that lives in memory; null if the system grants none.
  std::unique_ptr<ElfFile> copy() const;
  /// The same file with a libelf handle of its own, for use on another thread.
  std::unique_ptr<ElfFile> reopen() const;
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const std::string& path() const { return path_; }
  const std::string& build_id() const { return build_id_; }
  Machine machine() const { return machine_; }
  bool is_64_bit() const { return is_64_bit_; }
  bool is_relocatable() const { return is_relocatable_; }
  ElfAddress entry_point() const { return entry_point_; }
  /// Empty for bytes that were never a file.
  const std::optional<FileOrigin>& origin() const { return origin_; }
  std::string_view image() const { return image_; }
  Elf* handle() const { return elf_.get(); }
  ByteCursor cursor(std::string_view bytes) const { return ByteCursor(bytes, swapped_); }

  const std::vector<ElfSection>& sections() const { return sections_; }
  const ElfSection* section(std::string_view name) const;
  /// Empty if there is no such section.
  std::string_view section_bytes(std::string_view name) const;
  const std::vector<CodeSegment>& code_segments() const { return segments_; }

  /// Stops counting some of the file's bytes as resident memory. They stay readable.
  void release_pages(std::string_view bytes) const;

  bool has_dwarf() const;
  bool has_code() const { return !segments_.empty() && !segments_.front().bytes.empty(); }
  bool is_code(ElfAddress address) const;
  /// The bytes from `address` to the end of its segment.
  std::string_view code_at(ElfAddress address) const;
  /// The bytes from `address` to the end of its section.
  std::string_view data_at(ElfAddress address) const;
  /// Unknown unless the position is in an executable segment.
  ElfAddress address_of(FileOffset offset) const;
  FileOffset offset_of(ElfAddress address) const;

 private:
  struct Closer {
    void operator()(Elf* elf) const;
  };

  ElfFile() = default;
  bool read_headers();
  void read_sections();
  void read_segments();

  std::string path_;
  FileDescriptor file_;
  std::optional<FileOrigin> origin_;
  /// The file that is mapped, which for a copy is not the one at `path_`.
  std::optional<FileKey> mapped_;
  std::optional<RewriteWatch> watch_;
  std::string owned_image_;
  std::unique_ptr<Elf, Closer> elf_;
  std::string_view image_;
  std::string build_id_;
  Machine machine_ = Machine::kOther;
  bool is_64_bit_ = false;
  bool is_relocatable_ = false;
  bool swapped_ = false;
  ElfAddress entry_point_;
  std::vector<ElfSection> sections_;
  std::vector<CodeSegment> segments_;
  std::vector<ElfRange> code_ranges_;
};

}  // namespace inlinegrind
