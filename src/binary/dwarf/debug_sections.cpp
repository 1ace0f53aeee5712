// libdw takes whatever libelf holds for a section, and inflates it if its header says so. So the
// file is opened a second time and edited in memory before libdw sees it: a needed section's data
// is pointed at bytes that were inflated or relocated here, and its header no longer says that it
// is compressed; any other debug section is marked as having no bytes. Each section is inflated
// once, by the thread that comes to it first. The file on disk and the first handle stay as they
// are.
#include "binary/dwarf/debug_sections.h"

#include <gelf.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "binary/elf/relocations.h"

namespace inlinegrind {
namespace {

constexpr uint32_t kCompressedWithZstd = 2;

/// "info" for .debug_info and .zdebug_info; empty for other sections.
std::string_view debug_name(const ElfSection& section) {
  std::string_view name = section.name;
  return consume_prefix(name, ".debug_") || consume_prefix(name, ".zdebug_") ? name : "";
}

template <class Change>
void change_header(const ElfFile& file, const ElfSection& section, Change change) {
  Elf_Scn* scn = elf_getscn(file.handle(), section.index);
  GElf_Shdr header;
  gelf_getshdr(scn, &header);
  change(header);
  gelf_update_shdr(scn, &header);
}

/// What libelf now holds for the section.
std::string_view content_of(const ElfFile& file, const ElfSection& section) {
  const Elf_Data* data = elf_getdata(elf_getscn(file.handle(), section.index), nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

}  // namespace

/// Anonymous memory, which the kernel may back with huge pages and commits only as it is written.
struct DebugSections::Inflated {
  explicit Inflated(size_t bytes)
      : size(bytes),
        data(::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data != MAP_FAILED) ::madvise(data, size, MADV_HUGEPAGE);
  }
  Inflated(const Inflated&) = delete;
  Inflated& operator=(const Inflated&) = delete;
  ~Inflated() {
    if (data != MAP_FAILED) ::munmap(data, size);
  }

  size_t size;
  void* data;
};

DebugSections::DebugSections(const ElfFile& file, Purpose purpose)
    : purpose_(purpose), file_(file.reopen()) {
  if (!file_) return;
  std::vector<const ElfSection*> sections;
  for (const ElfSection& section : file_->sections()) {
    if ((section.flags & SHF_COMPRESSED) != 0 && is_needed(debug_name(section)))
      sections.push_back(&section);
  }
  // The largest takes longest, and so starts first.
  std::sort(sections.begin(), sections.end(), [](const ElfSection* left, const ElfSection* right) {
    return left->bytes.size() > right->bytes.size();
  });
  for (const ElfSection* section : sections) packed_.emplace_back(*section);
}

DebugSections::~DebugSections() = default;

bool DebugSections::is_needed(std::string_view name) const {
  static constexpr std::array<std::string_view, 10> kNeeded = {
      "info",        "abbrev", "str",    "line",     "line_str",
      "str_offsets", "addr",   "ranges", "rnglists", "types"};
  if (purpose_ == Purpose::kUnwinding) return name == "frame";
  return std::find(kNeeded.begin(), kNeeded.end(), name) != kNeeded.end();
}

void DebugSections::inflate_ahead(WorkerPool& pool) {
  for (Packed& packed : packed_)
    pool.run_ahead([this, &packed] { inflate(packed); }, packed.section.bytes.size());
}

const DebugSections::Inflated* DebugSections::inflate(Packed& packed) const {
  const auto make = [&]() -> std::unique_ptr<Inflated> {
    const bool wide = file_->is_64_bit();
    ByteCursor stored = file_->cursor(packed.section.bytes);
    if (stored.size() < (wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr))) return nullptr;
    const uint32_t method = stored.u32();
    if (wide) stored.skip(sizeof(Elf64_Chdr::ch_reserved));
    auto result = std::make_unique<Inflated>(stored.word(wide));
    stored.word(wide);  // alignment
    if (result->data == MAP_FAILED) {
      // Beyond what compression can achieve, it is the stated size that is wrong.
      constexpr size_t kBestRatio = 1100;
      if (result->size == 0 || result->size / kBestRatio > stored.size()) return nullptr;
      fail_for_memory(fmt::format("{} of {}", packed.section.name, file_->path()), result->size);
    }
    const std::string_view in = stored.rest();
    bool whole = false;
    if (method == kCompressedWithZstd) {
      whole = ZSTD_decompress(result->data, result->size, in.data(), in.size()) == result->size;
    } else if (method == ELFCOMPRESS_ZLIB) {
      // A streaming inflater such as ISA-L could hand on units as they arrive. But it is slower,
      // and in a large program the last unit that is wanted lies near the section's end.
      const CHandle<libdeflate_decompressor, libdeflate_free_decompressor> inflater(
          libdeflate_alloc_decompressor());
      if (!inflater) throw std::bad_alloc();
      whole = libdeflate_zlib_decompress(inflater.get(), in.data(), in.size(), result->data,
                                         result->size, nullptr) == LIBDEFLATE_SUCCESS;
    }
    file_->release_pages(packed.section.bytes);
    return whole ? std::move(result) : nullptr;
  };
  return packed.inflated.get(make).get();
}

void DebugSections::substitute(const ElfSection& section, void* bytes, size_t size) {
  change_header(*file_, section,
                [](GElf_Shdr& header) { header.sh_flags &= ~uint64_t{SHF_COMPRESSED}; });
  Elf_Scn* scn = elf_getscn(file_->handle(), section.index);
  // libdw reads the first view up to 0.188, and the second since.
  for (Elf_Data* data : {elf_getdata(scn, nullptr), elf_rawdata(scn, nullptr)}) {
    if (data == nullptr) throw Error("{} is damaged", section.name);
    data->d_buf = bytes;
    data->d_size = size;
  }
}

const ElfFile& DebugSections::prepared() {
  if (!file_) throw Error("the file cannot be read a second time");
  // Smallest first: another thread is likely to be at work on the largest.
  for (auto packed = packed_.rbegin(); packed != packed_.rend(); ++packed) {
    const Inflated* inflated = inflate(*packed);
    if (inflated == nullptr) throw Error("{} cannot be inflated", packed->section.name);
    substitute(packed->section, inflated->data, inflated->size);
  }
  for (const ElfSection& section : file_->sections()) {
    const std::string_view name = debug_name(section);
    if (name.empty()) continue;
    if (!is_needed(name)) {
      change_header(*file_, section, [](GElf_Shdr& header) { header.sh_type = SHT_NOBITS; });
    } else if (has_relocations(*file_, section)) {
      std::string& copy =
          relocated_.emplace_back(relocated(*file_, section, content_of(*file_, section)));
      substitute(section, copy.data(), copy.size());
    }
  }
  return *file_;
}

std::string_view DebugSections::bytes(std::string_view name) const {
  for (const ElfSection& section : file_->sections()) {
    const std::string_view content = debug_name(section) == name ? content_of(*file_, section) : "";
    if (!content.empty()) return content;
  }
  return {};
}

}  // namespace inlinegrind
