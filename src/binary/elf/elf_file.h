// An ELF file's sections, segments, symbols and notes, in either class and byte order.
#pragma once

#include <absl/strings/escaping.h>
#include <elf.h>
#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/io/byte_cursor.h"
#include "base/io/handles.h"
#include "base/io/read_files.h"

struct Elf;

namespace inlinegrind {

struct Arch;

inline std::string build_id_text(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

/// perf keeps no more than the first 20 bytes of an id.
inline bool same_build_id(std::string_view left, std::string_view right) {
  constexpr size_t kDigitsKept = 40;
  return left.substr(0, kDigitsKept) == right.substr(0, kDigitsKept);
}

/// A header as an ELF file of this machine's byte order stores it.
template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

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
  /// Distinguishes files that reused one inode number. Not every file system has it.
  std::optional<uint32_t> generation;
  /// It lies on an overlay or on FUSE, which may show another inode number than the kernel maps.
  bool has_virtual_inode = false;
};

/// Whether the process can afford to keep this descriptor open. Half of its limit is kept free for
/// other uses.
bool is_spare(const FileDescriptor& descriptor);

/// Ends the run because a file cannot be loaded for lack of memory. It does not throw Error, which
/// callers would take for a damaged file and carry on.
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
  const Arch& machine() const { return *machine_; }
  size_t word_size() const { return is_64_bit_ ? 8 : 4; }
  bool is_64_bit() const { return is_64_bit_; }
  bool is_relocatable() const { return is_relocatable_; }
  ElfAddress entry_point() const { return entry_point_; }
  /// Where its first segment is loaded, which is 0 in most position-independent files.
  ElfAddress base() const { return base_; }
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
  /// The word at `address`, taken as an address. Unknown if the file has none there.
  ElfAddress stored_address(ElfAddress address) const;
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
  const Arch* machine_ = nullptr;
  bool is_64_bit_ = false;
  bool is_relocatable_ = false;
  bool swapped_ = false;
  ElfAddress entry_point_;
  ElfAddress base_;
  std::vector<ElfSection> sections_;
  std::vector<CodeSegment> segments_;
  std::vector<ElfRange> code_ranges_;
};

struct ElfSymbol {
  std::string_view name;
  uint64_t value = 0;
  uint64_t size = 0;
  uint8_t info = 0;
  uint8_t other = 0;
  uint16_t section = 0;
};

/// The entries of a .symtab or .dynsym.
class ElfSymbols {
 public:
  ElfSymbols(const ElfFile& file, const ElfSection& table)
      : file_(file),
        entries_(table.bytes),
        names_(table.link < file.sections().size() ? file.sections()[table.link].bytes : ""),
        entry_size_(file.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)) {}

  size_t size() const { return entries_.size() / entry_size_; }

  ElfSymbol operator[](size_t index) const {
    ByteCursor entry = file_.cursor(entries_.substr(index * entry_size_));
    ElfSymbol symbol;
    const uint32_t name = entry.u32();
    if (name < names_.size()) symbol.name = ByteCursor(names_.substr(name)).c_string();
    const auto read_extent = [&] {
      symbol.value = entry.word(file_.is_64_bit());
      symbol.size = entry.word(file_.is_64_bit());
    };
    if (!file_.is_64_bit()) read_extent();
    symbol.info = entry.u8();
    symbol.other = entry.u8();
    symbol.section = entry.u16();
    if (file_.is_64_bit()) read_extent();
    return symbol;
  }

 private:
  const ElfFile& file_;
  std::string_view entries_;
  std::string_view names_;
  size_t entry_size_;
};

}  // namespace inlinegrind
