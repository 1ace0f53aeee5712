#include "binary/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <system_error>

#include "base/io/input.h"
#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

std::string_view slice(std::string_view image, uint64_t offset, uint64_t size) {
  return offset <= image.size() && size <= image.size() - offset ? image.substr(offset, size) : "";
}

FileOrigin origin_of(const FileDescriptor& file) {
  FileOrigin origin;
  ::fstat(file.get(), &origin.status);
  if (long generation = 0; ::ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0)
    origin.generation = static_cast<uint32_t>(generation);
  struct statfs system{};
  origin.has_virtual_inode = ::fstatfs(file.get(), &system) != 0 ||
                             system.f_type == OVERLAYFS_SUPER_MAGIC ||
                             system.f_type == FUSE_SUPER_MAGIC;
  return origin;
}

FileDescriptor open_if_present(const std::string& path) {
  errno = 0;
  FileDescriptor file = open_regular_file(path);
  if (!file && (errno == EMFILE || errno == ENFILE))
    throw std::system_error(errno, std::generic_category(), "cannot open " + path);
  return file;
}

std::string build_id_in(Elf* elf) {
  const void* id = nullptr;
  const ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
  return length > 0 ? build_id_text({static_cast<const char*>(id), static_cast<size_t>(length)})
                    : "";
}

}  // namespace

// The kernel hands out the lowest free number, so all below it are taken.
bool is_spare(const FileDescriptor& descriptor) {
  rlimit files{};
  return ::getrlimit(RLIMIT_NOFILE, &files) == 0 &&
         static_cast<rlim_t>(descriptor.get()) < files.rlim_cur / 2;
}

void fail_for_memory(std::string_view what, uint64_t bytes) {
  throw std::runtime_error(fmt::format(
      "out of memory: {} needs {} MB more; raise the limit, or convert with --no-binaries", what,
      bytes / 1'000'000 + 1));
}

bool ElfSection::is_code() const { return (flags & SHF_EXECINSTR) != 0; }

void ElfFile::Closer::operator()(Elf* elf) const { elf_end(elf); }

ElfFile::~ElfFile() = default;

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  return open(path, open_if_present(path));
}

std::string ElfFile::build_id_at(const std::string& path) {
  start_libelf();
  const FileDescriptor file = open_if_present(path);
  const std::unique_ptr<Elf, Closer> elf(elf_begin(file.get(), ELF_C_READ, nullptr));
  return elf_kind(elf.get()) == ELF_K_ELF ? build_id_in(elf.get()) : "";
}

std::unique_ptr<ElfFile> ElfFile::copy() const {
  FileDescriptor memory(::memfd_create("copy", MFD_CLOEXEC));
  if (::write(memory.get(), image_.data(), image_.size()) != static_cast<ssize_t>(image_.size()))
    return nullptr;
  std::unique_ptr<ElfFile> file = open(path_, std::move(memory));
  if (file) file->origin_ = origin_;
  return file;
}

std::unique_ptr<ElfFile> ElfFile::open(std::string path, FileDescriptor descriptor) {
  if (!descriptor) return nullptr;
  start_libelf();
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->path_ = std::move(path);
  file->origin_ = origin_of(descriptor);
  file->mapped_ = FileKey::of(descriptor.get());
  note_as_read(descriptor.get());
  file->elf_.reset(elf_begin(descriptor.get(), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(file->handle()) != ELF_K_ELF) return nullptr;
  // Where it cannot map a file, libelf reads it.
  errno = 0;
  if (elf_rawfile(file->handle(), nullptr) == nullptr && errno == ENOMEM)
    fail_for_memory(file->path_, static_cast<uint64_t>(file->origin_->status.st_size));
  // libdw finds a .dwp file only through the descriptor.
  std::error_code ignored;
  if (is_spare(descriptor) || std::filesystem::exists(file->path_ + ".dwp", ignored)) {
    file->file_ = std::move(descriptor);
  } else {
    elf_cntl(file->handle(), ELF_C_FDDONE);
  }
  if (file->file_ || FileKey::of(file->path_) == file->mapped_)
    file->watch_.emplace(file->file_.get(), file->path_);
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
  FileDescriptor again;
  if (mapped_) {
    again =
        file_ ? FileDescriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) : open_if_present(path_);
  }
  // By now the path may lead to another build.
  return again && FileKey::of(again.get()) == mapped_ ? open(path_, std::move(again))
                                                      : from_bytes(path_, std::string(image_));
}

bool ElfFile::read_headers() {
  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(elf_.get(), &header) == nullptr) return false;
  size_t size = 0;
  const char* image = elf_rawfile(elf_.get(), &size);
  if (image == nullptr) return false;
  image_ = {image, size};
  machine_ = &arch_of(header.e_machine);
  is_64_bit_ = header.e_ident[EI_CLASS] == ELFCLASS64;
  is_relocatable_ = header.e_type == ET_REL;
  swapped_ =
      (header.e_ident[EI_DATA] == ELFDATA2LSB) != (std::endian::native == std::endian::little);
  entry_point_ = ElfAddress(header.e_entry);
  build_id_ = build_id_in(elf_.get());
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
    if (header.p_type != PT_LOAD) continue;
    const ElfAddress begin(header.p_vaddr);
    if (!base_.known()) base_ = begin;
    if ((header.p_flags & PF_X) == 0) continue;
    segments_.push_back({{begin, begin + header.p_memsz},
                         FileOffset(header.p_offset),
                         debug_only ? "" : slice(image_, header.p_offset, header.p_filesz)});
  }
  if (!base_.known()) base_ = ElfAddress(0);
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
  if (!mapped_ || bytes.size() <= before_page) return;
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

ElfAddress ElfFile::stored_address(ElfAddress address) const {
  ByteCursor data = cursor(data_at(address));
  return data.size() >= word_size() ? ElfAddress(data.word(is_64_bit_)) : ElfAddress();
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
