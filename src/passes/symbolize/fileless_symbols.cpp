#include "passes/symbolize/fileless_symbols.h"

#include "base/range_map.h"
#include "base/wording.h"
#include "binary/jit_symbols.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

RuntimeAddress address_meant(const Location& location) {
  return RuntimeAddress(location.meant_offset().value());
}

std::vector<FrameId> name_from_map(Profile& profile, std::string_view map, ModuleId owner,
                                   std::span<const LocationId> locations, size_t& reused) {
  struct Name {
    std::string_view text;
    bool replaced_another = false;
  };
  RangeMap<RuntimeAddress, Name> names;
  for (const JitCode& code : parse_perf_map(map)) {
    Name name{code.name};
    names.for_each(code.start, code.start + code.size, [&](const Name& old) {
      name.replaced_another =
          name.replaced_another || old.replaced_another || old.text != code.name;
    });
    names.assign(code.start, code.start + code.size, name);
  }
  std::vector<FrameId> frames(locations.size());
  for (size_t index = 0; index < locations.size(); ++index) {
    const Name* name = names.find(address_meant(profile.locations[locations[index]]));
    if (name == nullptr) continue;
    reused += name->replaced_another ? 1 : 0;
    for (const std::string_view function : split_jit_inline_chain(name->text)) {
      frames[index] = profile.named_frame(owner, function, frames[index]);
    }
  }
  return frames;
}

}  // namespace

std::vector<FrameId> name_fileless_code(Profile& profile, BinaryStore& binaries,
                                        Diagnostics& diagnostics, ModuleId module, ModuleId owner,
                                        std::span<const LocationId> locations) {
  const Module& recorded = profile.modules()[module];
  const ModuleKind kind = recorded.kind;
  std::vector<FrameId> frames(locations.size());
  if (locations.empty()) return frames;
  if (kind == ModuleKind::kJit) {
    size_t reused = 0;
    frames = name_from_map(profile, binaries.jit_file(recorded), owner, locations, reused);
    if (reused > 0) {
      diagnostics.note(
          "{}: at {} the code was replaced, and the last name is a guess; a jitdump has the times",
          recorded.path, count_of(reused, "sampled place"));
    }
  } else if (const Kallsyms* kallsyms =
                 is_kernel(kind) ? binaries.kallsyms(recorded.kernel) : nullptr) {
    for (size_t index = 0; index < locations.size(); ++index) {
      const Location& location = profile.locations[locations[index]];
      std::string_view name = kallsyms->name_at(address_meant(location), recorded);
      if (is_kernel_padding(name))
        name = kallsyms->name_at(RuntimeAddress(location.offset.value()), recorded);
      if (!name.empty()) frames[index] = profile.named_frame(owner, demangle(name));
    }
  }
  return frames;
}

}  // namespace inlinegrind
