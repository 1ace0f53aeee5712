// Nothing tells a tracer that a process has mapped code, and reading its whole list of mappings for
// each sample would be slow. So the list is read again only on a cheap sign of change: the sampled
// address is in no known code or in another file than before, the process has more or fewer pages
// that are not plain data, or a quarter of a second has passed.
//
// Stopping a blocked thread disturbs it, and /proc gives its stack pointer and program counter
// without that. Unwinding may also need the frame pointer. That is the same whenever the same chain
// of calls is blocked at the same place, and the chain shows in the addresses of code on the stack.
// So a thread is stopped once for each such signature, and the frame pointer is remembered.
#include "record/proc/process_image.h"

#include <absl/hash/hash.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <climits>

#include "base/text/text.h"
#include "binary/elf/elf_file.h"

namespace inlinegrind {
namespace {

/// What is copied of a stack whose end is not known, such as a coroutine's.
constexpr uint64_t kUnboundedCopy = 64 << 10;

std::string mapped_file(pid_t tid, uint64_t start, uint64_t end) {
  return fmt::format("/proc/{}/map_files/{:x}-{:x}", tid, start, end);
}

std::string target_of(const std::string& link) {
  std::array<char, PATH_MAX> path;
  const ssize_t size = ::readlink(link.c_str(), path.data(), path.size());
  return {path.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

size_t word_size_of(pid_t tid) {
  const FileDescriptor program(
      ::open(fmt::format("/proc/{}/exe", tid).c_str(), O_RDONLY | O_CLOEXEC));
  Elf32_Ehdr header{};
  const bool is_i386 =
      ::read(program.get(), &header, sizeof header) > 0 && header.e_machine == EM_386;
  return is_i386 ? sizeof(uint32_t) : sizeof(uint64_t);
}

}  // namespace

ProcessImage::ProcessImage(pid_t tid, RecordWriter& records)
    : records_(records),
      memory_(::open(fmt::format("/proc/{}/mem", tid).c_str(), O_RDONLY | O_CLOEXEC)),
      word_size_(word_size_of(tid)),
      stack_start_(TaskStat::parse(ProcFile(tid, "stat").read()).value_or(TaskStat()).stack_start),
      program_(target_of(fmt::format("/proc/{}/exe", tid))),
      sizes_(tid, "statm") {}

std::optional<ProcessImage::Region> ProcessImage::parse_region(std::string_view line) {
  const auto hex = [](std::string_view digits) { return parse_hex(digits).value_or(0); };
  Region region{.start = hex(take_until(line, '-'))};
  region.end = hex(take_word(line));
  region.is_code = contains(take_word(line), "x");
  if (region.end <= region.start) return std::nullopt;
  if (!region.is_code) return region;
  region.offset = hex(take_word(line));
  const auto device_major = static_cast<uint32_t>(hex(trim(take_until(line, ':'))));
  region.file.device = makedev(device_major, static_cast<uint32_t>(hex(take_word(line))));
  region.file.inode = parse_number<uint64_t>(take_word(line)).value_or(0);
  region.path = trim_left(line);
  return region;
}

const ProcessImage::Region* ProcessImage::region_at(uint64_t address) const {
  const auto found = std::ranges::upper_bound(regions_, address, {}, &Region::end);
  return found != regions_.end() && found->start <= address ? &*found : nullptr;
}

void ProcessImage::announce_mappings(ThreadMoment at) {
  std::vector<Region> regions;
  for (std::string_view rest = ProcFile(at.tid, "maps").read(); !rest.empty();) {
    if (std::optional<Region> region = parse_region(take_line(rest)))
      regions.push_back(std::move(*region));
  }
  if (regions.empty()) return;
  for (const Region& region : regions) {
    if (!region.is_code || region.path == "[vsyscall]") continue;
    const Region* old = region_at(region.start);
    if (old != nullptr && old->is_code && old->end >= region.end && old->file == region.file &&
        (region.file.inode == 0 || old->start - old->offset == region.start - region.offset))
      continue;
    Module module{.path = region.path.empty() ? "//anon" : region.path,
                  .placement = {RuntimeAddress(region.start), region.end - region.start,
                                FileOffset(region.offset)},
                  .identity = region.file};
    if (region.file.inode != 0) {
      module.build_id =
          ElfFile::build_id_at(region.path.ends_with(kDeletedSuffix)
                                   ? mapped_file(at.tid, region.start, region.end)
                                   : fmt::format("/proc/{}/root{}", at.tid, region.path));
    }
    records_.mapping(at, module);
  }
  regions_ = std::move(regions);
  regions_read_at_ = at.time;
}

void ProcessImage::check_mappings(ThreadMoment at) {
  std::string_view sizes = sizes_.read();
  if (sizes.empty() || sizes.starts_with("0 ")) {  // The thread that it was opened for has ended.
    sizes_ = ProcFile(at.tid, "statm");
    sizes = sizes_.read();
  }
  std::array<uint64_t, 6> pages{};  // The first is all of them, and the last the data.
  for (uint64_t& count : pages) count = parse_number<uint64_t>(take_word(sizes)).value_or(0);
  const uint64_t other_pages = pages.front() - pages.back();
  if (std::exchange(other_pages_, other_pages) != other_pages ||
      at.time - regions_read_at_ > 250 * kMillisecond)
    announce_mappings(at);
}

bool ProcessImage::knows_code_at(pid_t tid, uint64_t address) const {
  const Region* code = region_at(address);
  if (code == nullptr || !code->is_code) return false;
  // A library may have been unloaded, and one of the same size have taken its place.
  return code->file.inode == 0 || code->path == program_ ||
         target_of(mapped_file(tid, code->start, code->end)) == code->path;
}

std::string_view ProcessImage::read(uint64_t address, uint64_t size) {
  static std::string bytes;
  if (bytes.size() < size) bytes.resize(size);
  const ssize_t count = ::pread(memory_.get(), bytes.data(), size, static_cast<off_t>(address));
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

std::vector<uint64_t> ProcessImage::read_words(uint64_t address, uint64_t count) {
  std::vector<uint64_t> words;
  for (ByteCursor bytes(read(address, count * word_size_)); bytes.size() >= word_size_;)
    words.push_back(bytes.word(is_64_bit()));
  return words;
}

/// The main thread's stack ends where the kernel began it, and another thread's at its control
/// block, to which the thread pointer points.
std::string_view ProcessImage::stack_from(ThreadMoment at, uint64_t program_counter,
                                          uint64_t stack_pointer, uint64_t thread_pointer) {
  if (!knows_code_at(at.tid, program_counter) || region_at(stack_pointer) == nullptr)
    announce_mappings(at);
  const Region* region = region_at(stack_pointer);
  if (region == nullptr) return {};
  uint64_t size = std::min(region->end - stack_pointer, kUnboundedCopy);
  constexpr uint64_t kFirstWords = 16;
  for (const uint64_t end : {stack_start_ + kFirstWords, thread_pointer}) {
    if (end > stack_pointer && end <= region->end) size = end - stack_pointer;
  }
  return read(stack_pointer, std::min(size, kMostStackBytes));
}

Snapshot ProcessImage::copy(ThreadMoment at, const StoppedRegisters& registers) {
  Snapshot snapshot = registers.snapshot();
  snapshot.stack = stack_from(at, snapshot.program_counter, registers[StoppedRegisters::kSp],
                              thread_pointers_[at.tid] = registers.thread_pointer());
  return snapshot;
}

uint64_t ProcessImage::signature_of(uint64_t program_counter, uint64_t stack_pointer,
                                    std::string_view stack) const {
  using Hash = absl::Hash<std::tuple<uint64_t, uint64_t, uint64_t>>;
  uint64_t signature = Hash()({program_counter, stack_pointer, 0});
  for (size_t place = 0; place + word_size_ <= stack.size(); place += word_size_) {
    const uint64_t word = ByteCursor(stack.substr(place)).word(is_64_bit());
    const Region* region = word < kPageSize ? nullptr : region_at(word);
    if (region != nullptr && region->is_code) signature = Hash()({signature, place, word});
  }
  return signature;
}

ProcessImage::Peek ProcessImage::peek(ThreadMoment at, const BlockedCall& blocked) {
  check_mappings(at);
  const std::string_view stack =
      stack_from(at, blocked.program_counter, blocked.stack_pointer, thread_pointers_[at.tid]);
  const uint64_t signature = signature_of(blocked.program_counter, blocked.stack_pointer, stack);
  const auto known = frame_pointers_.find(signature);
  const bool is_known = known != frame_pointers_.end();
  Peek peek{snapshot_of(blocked, is_known ? std::optional(known->second) : std::nullopt), signature,
            is_known};
  peek.snapshot.is_64_bit = is_64_bit();
  peek.snapshot.stack = stack;
  return peek;
}

uint64_t ProcessImage::remember(const StoppedRegisters& registers, const Snapshot& snapshot) {
  constexpr size_t kMostRemembered = 1 << 20;
  const uint64_t signature =
      signature_of(snapshot.program_counter, registers[StoppedRegisters::kSp], snapshot.stack);
  if (frame_pointers_.size() == kMostRemembered) frame_pointers_.clear();
  frame_pointers_[signature] = registers[StoppedRegisters::kBp];
  return signature;
}

}  // namespace inlinegrind
