#include "binary/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "base/input.h"
#include "binary/elf/build_id.h"

namespace inlinegrind {
namespace {

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

Machine machine_of(unsigned elf_machine) {
  switch (elf_machine) {
    case EM_386:
      return Machine::kX86;
    case EM_X86_64:
      return Machine::kX86_64;
    case EM_ARM:
      return Machine::kArm;
    case EM_AARCH64:
      return Machine::kAarch64;
    default:
      return Machine::kOther;
  }
}

std::string_view slice(std::string_view image, uint64_t offset, uint64_t size) {
  return offset <= image.size() && size <= image.size() - offset ? image.substr(offset, size) : "";
}

}  // namespace

bool ElfSection::is_code() const { return (flags & SHF_EXECINSTR) != 0; }

void ElfFile::Closer::operator()(Elf* elf) const { elf_end(elf); }

ElfFile::~ElfFile() = default;

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  return open(path, open_regular_file(path));
}

std::unique_ptr<ElfFile> ElfFile::copy() const {
  FileDescriptor memory(::memfd_create("copy", MFD_CLOEXEC));
  if (::write(memory.get(), image_.data(), image_.size()) != static_cast<ssize_t>(image_.size()))
    return nullptr;
  return open(path_, std::move(memory));
}

std::unique_ptr<ElfFile> ElfFile::open(std::string path, FileDescriptor descriptor) {
  if (!descriptor) return nullptr;
  start_libelf();
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->path_ = std::move(path);
  file->file_ = std::move(descriptor);
  note_as_read(file->file_.get());
  file->watch_.emplace(file->file_.get(), file->path_);
  file->elf_.reset(elf_begin(file->file_.get(), ELF_C_READ_MMAP, nullptr));
  return file->read_headers() ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::from_bytes(std::string path, std::string bytes) {
  start_libelf();
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->path_ = std::move(path);
  file->owned_image_ = std::move(bytes);
  file->elf_.reset(elf_memory(file->owned_image_.data(), file->owned_image_.size()));
  return file->read_headers() ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::reopen() const {
  // By now the path may lead to another build.
  return file_ ? open(path_, FileDescriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)))
               : from_bytes(path_, std::string(image_));
}

bool ElfFile::read_headers() {
  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(elf_.get(), &header) == nullptr) return false;
  size_t size = 0;
  const char* image = elf_rawfile(elf_.get(), &size);
  if (image == nullptr) return false;
  image_ = {image, size};
  machine_ = machine_of(header.e_machine);
  is_64_bit_ = header.e_ident[EI_CLASS] == ELFCLASS64;
  is_relocatable_ = header.e_type == ET_REL;
  swapped_ =
      (header.e_ident[EI_DATA] == ELFDATA2LSB) != (std::endian::native == std::endian::little);
  entry_point_ = ElfAddress(header.e_entry);

  const void* id = nullptr;
  if (const ssize_t length = dwelf_elf_gnu_build_id(elf_.get(), &id); length > 0) {
    build_id_ = build_id_text({static_cast<const char*>(id), static_cast<size_t>(length)});
  }
  read_sections();
  read_segments();
  return true;
}

void ElfFile::read_sections() {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return;
  for (Elf_Scn* scn = elf_getscn(elf_.get(), 0); scn != nullptr;
       scn = elf_nextscn(elf_.get(), scn)) {
    GElf_Shdr header;
    if (gelf_getshdr(scn, &header) == nullptr) return;
    const char* name = elf_strptr(elf_.get(), names, header.sh_name);
    const ElfAddress begin(header.sh_addr);
    sections_.push_back({
        .index = elf_ndxscn(scn),
        .name = name != nullptr ? name : "",
        .type = header.sh_type,
        .flags = header.sh_flags,
        .range = {begin, begin + header.sh_size},
        .offset = FileOffset(header.sh_offset),
        .link = header.sh_link,
        .info = header.sh_info,
        .entry_size = header.sh_entsize,
        .bytes =
            header.sh_type == SHT_NOBITS ? "" : slice(image_, header.sh_offset, header.sh_size),
    });
    // In a kernel module each section counts from zero, and only .text has a known place.
    const ElfSection& added = sections_.back();
    if (added.is_code() && (!is_relocatable_ || added.name == ".text"))
      code_ranges_.push_back(added.range);
  }
}

void ElfFile::read_segments() {
  const ElfSection* text = section(".text");
  const bool debug_only = text != nullptr && text->type == SHT_NOBITS;
  size_t count = 0;
  elf_getphdrnum(elf_.get(), &count);
  GElf_Phdr header;
  for (size_t i = 0; i < count && gelf_getphdr(elf_.get(), static_cast<int>(i), &header) != nullptr;
       ++i) {
    if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0) continue;
    const ElfAddress begin(header.p_vaddr);
    segments_.push_back({{begin, begin + header.p_memsz},
                         FileOffset(header.p_offset),
                         debug_only ? "" : slice(image_, header.p_offset, header.p_filesz)});
  }
  // Kernel modules and the files of `perf inject --jit` have sections only.
  if (segments_.empty() && text != nullptr)
    segments_.push_back({text->range, text->offset, text->bytes});
  if (code_ranges_.empty()) {
    for (const CodeSegment& segment : segments_) code_ranges_.push_back(segment.range);
  }
}

const ElfSection* ElfFile::section(std::string_view name) const {
  const auto found = std::find_if(sections_.begin(), sections_.end(),
                                  [&](const ElfSection& section) { return section.name == name; });
  return found != sections_.end() ? &*found : nullptr;
}

std::string_view ElfFile::section_bytes(std::string_view name) const {
  const ElfSection* found = section(name);
  return found != nullptr ? found->bytes : "";
}

void ElfFile::release_pages(std::string_view bytes) const {
  const size_t before_page = -reinterpret_cast<uintptr_t>(bytes.data()) % kPageSize;
  if (!file_ || bytes.size() <= before_page) return;
  ::madvise(const_cast<char*>(bytes.data()) + before_page,
            (bytes.size() - before_page) & ~(kPageSize - 1), MADV_DONTNEED);
}

bool ElfFile::has_dwarf() const {
  return !section_bytes(".debug_info").empty() || !section_bytes(".zdebug_info").empty();
}

bool ElfFile::is_code(ElfAddress address) const {
  return std::any_of(code_ranges_.begin(), code_ranges_.end(),
                     [&](const ElfRange& range) { return range.contains(address); });
}

std::string_view ElfFile::code_at(ElfAddress address) const {
  for (const CodeSegment& segment : segments_) {
    const uint64_t distance = address - segment.range.begin;
    if (distance < segment.bytes.size()) return segment.bytes.substr(distance);
  }
  return {};
}

std::string_view ElfFile::data_at(ElfAddress address) const {
  for (const ElfSection& section : sections_) {
    if ((section.flags & SHF_ALLOC) != 0 && address - section.range.begin < section.bytes.size())
      return section.bytes.substr(address - section.range.begin);
  }
  return {};
}

ElfAddress ElfFile::address_of(FileOffset offset) const {
  for (const CodeSegment& segment : segments_) {
    const uint64_t distance = offset - segment.offset;
    if (distance < segment.bytes.size()) return segment.range.begin + distance;
  }
  return {};
}

FileOffset ElfFile::offset_of(ElfAddress address) const {
  for (const CodeSegment& segment : segments_) {
    const uint64_t distance = address - segment.range.begin;
    if (distance < segment.bytes.size()) return segment.offset + distance;
  }
  return {};
}

}  // namespace inlinegrind
