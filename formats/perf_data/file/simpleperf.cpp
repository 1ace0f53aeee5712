#include "formats/perf_data/file/simpleperf.h"

#include "base/text/text.h"
#include "formats/common/protobuf.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

// The fields of record_file.proto. The messages of ELF files and kernel modules have only one.
enum class FileField : uint32_t { kPath = 1, kType, kFirstAddress, kSymbol, kDex, kElf, kModule };
enum class SymbolField : uint32_t { kAddress = 1, kSize, kName };
enum class OffsetField : uint32_t { kFirstOffset = 1 };

SimpleperfFile::Entry read_symbol(std::string_view message) {
  SimpleperfFile::Entry entry;
  for_each_field<SymbolField>(message, [&](SymbolField tag, const Field& field) {
    if (tag == SymbolField::kAddress) entry.address = field.number();
    if (tag == SymbolField::kSize) entry.size = field.number();
    if (tag == SymbolField::kName) entry.name = field.bytes();
  });
  return entry;
}

uint64_t read_offset(std::string_view message) {
  uint64_t offset = 0;
  for_each_field<OffsetField>(message, [&](OffsetField tag, const Field& field) {
    if (tag == OffsetField::kFirstOffset) offset = field.number();
  });
  return offset;
}

}  // namespace

RangeMap<FileOffset, std::string_view> SimpleperfFile::symbols_at(
    const Placement& placement) const {
  uint64_t shift = 0;
  if (type == kElf && placement.offset != FileOffset(placement.start.value())) {
    const bool has_offset = first_offset && FileOffset(*first_offset).known();
    shift = (has_offset ? *first_offset : placement.offset.value()) - first_address;
  } else if (type == kKernelModule) {
    shift = placement.start.value() + first_offset.value_or(0) - first_address;
  }
  RangeMap<FileOffset, std::string_view> symbols;
  for (const Entry& entry : entries) {
    const FileOffset begin(entry.address + shift);
    if (!entry.name.empty()) symbols.assign(begin, begin + entry.size, entry.name);
  }
  return symbols;
}

void read_simpleperf_files(ByteCursor section, SimpleperfFiles& files) {
  while (!section.empty()) {
    ByteCursor in = section.take(section.u32());
    SimpleperfFile& file = files[std::string(in.c_string())];
    file.type = in.u32();
    file.first_address = in.u64();
    for (uint32_t left = in.u32(); left > 0; --left)
      file.entries.push_back({in.u64(), in.u32(), std::string(in.c_string())});
    if (file.type != SimpleperfFile::kDex && !in.empty()) file.first_offset = in.u64();
  }
}

void read_simpleperf_file_messages(ByteCursor section, SimpleperfFiles& files) {
  while (!section.empty()) {
    std::string path;
    SimpleperfFile file;
    for_each_field<FileField>(section.bytes(section.u32()), [&](FileField tag, const Field& field) {
      if (tag == FileField::kPath) path = field.bytes();
      if (tag == FileField::kType) file.type = field.number();
      if (tag == FileField::kFirstAddress) file.first_address = field.number();
      if (tag == FileField::kSymbol) file.entries.push_back(read_symbol(field.bytes()));
      if (tag == FileField::kElf || tag == FileField::kModule)
        file.first_offset = read_offset(field.bytes());
    });
    files[path] = std::move(file);
  }
}

void read_simpleperf_event_names(ByteCursor section, EventTable& events) {
  while (!section.empty()) {
    const std::string_view key = section.c_string();
    std::string_view value = section.c_string();
    if (key != "event_type_info") continue;
    for (size_t index = 0; index < events.size() && !value.empty(); ++index) {
      std::string_view line = take_line(value);  // name, type, config
      events[index].name = take_until(line, ',');
    }
  }
}

void name_from_simpleperf(const std::map<ModuleId, const SimpleperfFile*>& modules,
                          Profile& profile, BinaryStore& binaries) {
  if (modules.empty()) return;
  std::map<ModuleId, RangeMap<FileOffset, std::string_view>> symbols;
  for (const auto& [id, file] : modules)
    symbols[id] = file->symbols_at(profile.modules()[id].placement);
  for (const LocationId id : profile.locations.ids()) {
    Location location = profile.locations[id];
    const FileOffset meant = location.meant_offset();
    const std::string_view* name = symbols[location.module].find(meant);
    if (name == nullptr || location.naming != Naming::kNone) continue;
    Binary* binary = binaries.get(profile, location.module);
    if (binary != nullptr && !binary->symbols().at(binary->address_of(meant)).empty()) continue;
    location.frame = profile.named_frame(location.module, demangle(*name));
    location.naming = Naming::kFinal;
    profile.locations.replace(id, location);
  }
}

}  // namespace inlinegrind
