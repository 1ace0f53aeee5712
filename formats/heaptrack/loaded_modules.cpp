#include "formats/heaptrack/loaded_modules.h"

#include <algorithm>

#include "formats/common/process_maps.h"

namespace inlinegrind {

void LoadedModules::load(const std::string& path, uint64_t bias,
                         const std::vector<ElfRange>& segments) {
  // Every dlopen() lists all modules again.
  LoadedFileId& id = by_path_[path];
  if (!id || files_[id].segments != segments) {
    const Module module = module_recorded_by(path, recorded_by_);
    id = files_.push({context_.profile.add_module(module), segments});
    context_.binaries.hold(module, files_[id].module);
  }
  // Linkers put a segment at the next offset that has the same place in a page as its address.
  uint64_t offset = 0;
  for (const ElfRange& segment : segments) {
    offset += (segment.begin.value() - offset) % kPageSize;
    loaded_.assign(RuntimeAddress(bias + segment.begin.value()),
                   RuntimeAddress(bias + segment.end.value()),
                   {id, bias, segment.begin.value() - offset});
    offset += segment.end - segment.begin;
  }
}

/// There is no build id, but hardly any other build has code of the same size to the byte.
Binary* LoadedModules::open(File& file) {
  Binary* binary = context_.binaries.get(context_.profile, file.module);
  const auto was_loaded = [&](const CodeSegment& code) {
    return std::ranges::count(file.segments, code.range) != 0;
  };
  if (binary == nullptr || std::ranges::all_of(binary->file().code_segments(), was_loaded))
    return binary;
  context_.diagnostics.warn(
      "{} does not match the recording and is not used: its code has another size or place than "
      "was loaded",
      binary->file().path());
  Module other = context_.profile.modules()[file.module];
  other.identity = kReplacedBuild;
  file.module = context_.profile.add_module(other);
  context_.binaries.assign(file.module, nullptr);
  return nullptr;
}

LocationId LoadedModules::locate_return_address(RuntimeAddress address) {
  Location location{.offset = FileOffset(address.value()), .is_return = true};
  if (const LoadedSegment* segment = loaded_.find(address - 1)) {
    File& file = files_[segment->file];
    if (!file.binary) file.binary = open(file);
    const ElfAddress call(address.value() - 1 - segment->bias);
    const FileOffset known =
        *file.binary != nullptr ? (*file.binary)->offset_of(call) : FileOffset();
    location.module = file.module;
    location.offset =
        (known.known() ? known : FileOffset(call.value() - segment->likely_shift)) + 1;
  }
  return context_.profile.locations.intern(location);
}

}  // namespace inlinegrind
