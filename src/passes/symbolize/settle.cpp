#include "passes/symbolize/settle.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "binary/elf/instructions.h"
#include "passes/symbolize/decode_names.h"
#include "passes/symbolize/doubts.h"
#include "passes/symbolize/fileless_symbols.h"
#include "passes/symbolize/graph_hosts.h"
#include "passes/symbolize/printed_names.h"
#include "passes/symbolize/repeated_hosts.h"

namespace inlinegrind {
namespace {

class Settler {
 public:
  Settler(Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics)
      : profile_(profile),
        binaries_(binaries),
        diagnostics_(diagnostics),
        doubts_(profile.locations.size()),
        printed_as_(profile.locations.size()) {}

  void run(ResolvedAddresses& resolved) {
    for (size_t index = 0; index < resolved.modules.size(); ++index) {
      take_answers(resolved.bindings[resolved.modules[index]], resolved.answers[index],
                   resolved.expansions[index]);
    }
    for (const auto& [id, module] : resolved.bindings) name_the_rest(module);
    merge_repeated_hosts(profile_, printed_as_);
    note_doubts(profile_, doubts_, diagnostics_);
    decode_names(profile_);
  }

 private:
  /// The module that results belong to: one for all recordings of the same file.
  ModuleId owner_of(const ModuleBindings& module) {
    if (module.module == kUnknownModule || !module.hosts.empty()) return module.module;
    const Module& recorded = profile_.modules()[module.module];
    const ElfFile* file = module.binary != nullptr ? &module.binary->file() : nullptr;
    if (recorded.keeps_placement && (file == nullptr || !recorded.build_id.empty()))
      return module.module;
    Module owner{.path = recorded.path, .build_id = recorded.build_id, .kind = recorded.kind};
    if (file != nullptr && owner.build_id.empty()) owner.build_id = file->build_id();
    if (file != nullptr && file->origin() && base_name(file->path()) == base_name(owner.path)) {
      owner.found_at = std::filesystem::absolute(file->path()).lexically_normal();
    }
    const ModuleId id = profile_.add_module(owner);
    if (binaries_.opened(id) == nullptr) binaries_.assign(id, module.binary);
    return id;
  }

  void take_answers(ModuleBindings& module, const ResolveRequest& answers,
                    const std::optional<HostExpansion>& expansion) {
    if (expansion) {
      if (const std::string reason = expansion->contradiction(answers); !reason.empty())
        return reject_binary(module, reason, binaries_, diagnostics_);
    }
    const ModuleId owner = owner_of(module);
    FrameImporter importer(profile_, owner);
    if (expansion) {
      settle_graph_hosts(profile_, expansion->expand(answers, profile_, importer), doubts_,
                         diagnostics_);
    }

    std::ranges::stable_sort(module.placed, {}, &Binding::address);
    InstructionSweep sweep(module.binary->file());
    for (const Binding& binding : module.placed) {
      const Location recorded = profile_.locations[binding.location];
      const Resolution& resolution = answers.at(binding.meant());
      if (recorded.naming == Naming::kFinal ||
          (recorded.module == kUnknownModule &&
           !is_printed_function(profile_, recorded, resolution, *module.binary))) {
        continue;
      }
      Location location = recorded;
      location.module = owner;
      set_address(location, binding, resolution, sweep);
      const FileOffset offset = module.binary->offset_of(location.address);
      if (offset.known() && !is_kernel(profile_.modules()[owner].kind)) location.offset = offset;

      if (!resolution.frames.empty() && !printed_says_more(profile_, recorded, resolution)) {
        if (recorded.frame) {
          printed_as_[binding.location] = {recorded.offset, profile_.depth_of(recorded.frame),
                                           resolution.joined_frames};
        }
        location.frame = binding.function_only ? host_without_line(resolution, importer)
                                               : importer.import(resolution.frames);
        location.is_folded = resolution.folded;
        location.naming = Naming::kFinal;
        doubts_[binding.location] = doubt_about(resolution);
      }
      profile_.locations.replace(binding.location, location);
    }
  }

  static FrameId host_without_line(const Resolution& resolution, FrameImporter& importer) {
    SourceFrame host = resolution.frames.front();
    host.line = 0;
    return importer.import({&host, 1});
  }

  /// Viewers need the start of a call, or else the return address: nothing in between.
  static void set_address(Location& location, const Binding& binding, const Resolution& resolution,
                          InstructionSweep& sweep) {
    location.address = binding.address;
    location.is_return = binding.is_return;
    if (!binding.is_return || !resolution.boundary.known()) return;
    if (const auto call = sweep.containing(binding.meant(), resolution.boundary)) {
      location.address = call->address;
      location.is_return = false;
    }
  }

  void name_the_rest(const ModuleBindings& module) {
    const ModuleId owner = owner_of(module);
    const auto settle = [&](LocationId id, FrameId frame) {
      Location location = profile_.locations[id];
      if (location.naming != Naming::kFinal && location.module == module.module)
        location.module = owner;
      location.frame = frame;
      location.naming = Naming::kFinal;
      location.symbol_offset = Location::kNoSymbolOffset;
      profile_.locations.replace(id, location);
    };
    std::vector<LocationId> nameless;
    for (const auto* group : {&module.raw, &module.printed, &module.hosts}) {
      for (const LocationId id : *group) {
        if (const FrameId frame = profile_.locations[id].frame) {
          settle(id, frame);
        } else {
          nameless.push_back(id);
        }
      }
    }
    const std::vector<FrameId> frames =
        name_fileless_code(profile_, binaries_, diagnostics_, module.module, owner, nameless);
    for (size_t index = 0; index < nameless.size(); ++index)
      settle(nameless[index], frames[index] ? frames[index] : profile_.unresolved_frame(owner));
  }

  Profile& profile_;
  BinaryStore& binaries_;
  Diagnostics& diagnostics_;
  IdVector<LocationId, Doubt> doubts_;
  IdVector<LocationId, PrintedAs> printed_as_;
};

}  // namespace

void settle_locations(Profile& profile, ResolvedAddresses resolved, BinaryStore& binaries,
                      Diagnostics& diagnostics) {
  Settler(profile, binaries, diagnostics).run(resolved);
}

}  // namespace inlinegrind
