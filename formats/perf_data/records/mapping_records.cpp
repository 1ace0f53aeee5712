// A mapping names its file by path, and by device, inode and generation. The build ids are in a
// table by path alone, which perf fills in at the end from the files then there. So where a path
// stood for several files, as when a program is rebuilt between two runs, its id is that of the
// last. The others must do without one, and are then checked by their inode.
#include "formats/perf_data/records/mapping_records.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "binary/search/file_identity.h"
#include "formats/perf_data/file/notes.h"

namespace inlinegrind {
namespace {

/// simpleperf's bit in the protection, for generated code whose symbols have run-time addresses.
constexpr uint32_t kGeneratedCode = 0x4000;

/// What perf reads from /proc has no generation.
bool are_two_files(const FileIdentity& one, const FileIdentity& other) {
  return one.inode != other.inode ||
         (one.generation != other.generation && one.generation != 0 && other.generation != 0);
}

}  // namespace

MappingRecords::MappingRecords(const Recording& recording, const ReadContext& context, Tasks& tasks)
    : recording_(recording), context_(context), tasks_(tasks) {
  if (context.binaries.is_recording()) live_since_ = nanoseconds_of({.tv_sec = std::time(nullptr)});
}

MapEvent MappingRecords::decode(const Record& record) const {
  ByteCursor body = record.body;
  MapEvent event{.pid = body.take(8).i32(), .executable = !record.has_flag(kDataMappingBit)};
  Module& module = event.module;
  module.placement = {RuntimeAddress(body.u64()), body.u64(), FileOffset(body.u64())};
  if (record.type == kRecordMmap2) {
    ByteCursor identity = body.take(24);
    if (record.has_flag(kHasBuildIdBit)) {
      const uint8_t length = identity.take(4).u8();
      module.build_id = build_id_text(identity.rest().substr(0, length));
    } else {
      const uint32_t major = identity.u32();
      module.identity = {makedev(major, identity.u32()), identity.u64(), identity.u64()};
    }
    const uint32_t protection = body.take(8).u32();
    event.executable = event.executable && (protection == 0 || (protection & PROT_EXEC) != 0);
    if ((protection & kGeneratedCode) != 0) module.placement = fileless(module.placement);
  }
  module.path = body.c_string();
  // A mapping that was read from /proc may be any part of a segment. perf gives it no time.
  module.maps_segment = record.time != 0 && (recording_.start_flags & kStartBySampler) == 0;
  module.recorded_by = recording_.finished;
  module.recorded_from = live_since_ != 0 ? live_since_ : recording_.began();
  module.host = recording_.host;
  return event;
}

void MappingRecords::look_ahead(const Record& record) {
  if (record.type != kRecordMmap2 || recording_.build_ids.empty()) return;
  try {
    const Module module = decode(record).module;
    if (module.identity.inode == 0 || !recording_.build_ids.contains(module.path)) return;
    Seen& newest = newest_[{module.path, module.identity.device}];
    if (record.time >= newest.time) newest = {record.time, module.identity};
  } catch (const Error&) {
    return;  // It is counted when it is applied.
  }
}

bool MappingRecords::maps_plain_data(const Record& record) const {
  if ((record.type != kRecordMmap && record.type != kRecordMmap2) ||
      !record.has_flag(kDataMappingBit)) {
    return false;
  }
  try {
    return !recording_.build_ids.contains(decode(record).module.path);
  } catch (const Error&) {
    return false;
  }
}

void MappingRecords::apply(const Record& record) {
  MapEvent event = decode(record);
  if (event.module.build_id.empty()) event.module.build_id = listed_build_id(event.module);
  const auto symbols = recording_.simpleperf_files.find(event.module.path);
  const bool has_symbols = symbols != recording_.simpleperf_files.end();
  // Interpreted frames point into the bytecode, which is not executable.
  if (has_symbols && symbols->second.type == SimpleperfFile::kDex) event.executable = true;
  const bool in_kernel =
      record.cpu_mode() == kModeKernel || (event.pid == -1 && record.cpu_mode() == 0);
  const ModuleId module =
      in_kernel ? tasks_.map_kernel(std::move(event.module)) : tasks_.map(std::move(event));
  if (has_symbols && module) with_symbols_[module] = &symbols->second;
}

std::string MappingRecords::listed_build_id(const Module& module) {
  // A 64-bit kernel maps two different files under one name, and perf lists them under two.
  const bool is_compat_vdso = module.path == "[vdso]" && recording_.machine->word_size == 8 &&
                              module.placement.start < RuntimeAddress(uint64_t{1} << 32);
  const auto listed =
      recording_.build_ids.find(is_compat_vdso ? "[vdso32]" : std::string_view(module.path));
  if (listed == recording_.build_ids.end()) return {};
  if (module.identity.inode == 0 || listed->second.empty() ||
      module_kind(module.path) != ModuleKind::kUser)
    return listed->second;
  const PathOnDevice key(module.path, module.identity.device);
  const auto newest = newest_.find(key);
  if (newest != newest_.end() && are_two_files(module.identity, newest->second.identity)) return {};
  Module with_id = module;
  with_id.build_id = listed->second;
  if (is_listed_for_another(with_id)) return {};
  if (are_two_files(module.identity,
                    given_the_id_.try_emplace(key, module.identity).first->second)) {
    context_.diagnostics.warn(
        "{} was replaced during the recording, and its earlier samples may have the later build's "
        "names; record with {}",
        module.path, context_.diagnostics.perf_option("--buildid-mmap"));
  }
  return listed->second;
}

/// The machine that recorded can also tell of a replacement that is not yet, or never, mapped.
bool MappingRecords::is_listed_for_another(const Module& listed) {
  if (!recording_.is_original() || !context_.binaries.enabled()) return false;
  const auto [verdict, is_new] = listed_for_another_.try_emplace({listed.path, listed.identity});
  if (is_new) verdict->second = has_id_of_another_file(listed);
  return verdict->second;
}

}  // namespace inlinegrind
