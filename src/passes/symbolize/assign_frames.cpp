// FrameAssigner takes each module's answers from its binary, and then names the locations that got
// none. Last come the steps that need all names: undoing repeated lines of `perf script --inline`,
// noting what is uncertain, and demangling.

#include "passes/symbolize/assign_frames.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/elf/instructions.h"
#include "names/names.h"
#include "passes/symbolize/printed_frames.h"

namespace inlinegrind {
namespace {

/// Why a location's frames are less than certain.
enum class Uncertainty : uint8_t {
  kNone,
  /// The linker merged identical code (ICF), so several functions share the address.
  kIdenticalCode,
  /// The frames come from pseudo probes, which only lie near the address.
  kProbes,
  /// The input gives only a line, and that line was inlined along several paths.
  kLineOnly,
  /// A name without scopes may stand for several functions.
  kNamesakes,
};

Uncertainty uncertainty_of(const Resolution& resolution) {
  if (resolution.is_icf) return Uncertainty::kIdenticalCode;
  if (resolution.approximate) return Uncertainty::kProbes;
  return resolution.has_namesakes ? Uncertainty::kNamesakes : Uncertainty::kNone;
}

/// Notes what share of the self cost each kind of uncertainty affects.
void note_uncertainties(const Profile& profile,
                        const IdVector<LocationId, Uncertainty>& uncertainties,
                        Diagnostics& diagnostics) {
  std::map<Uncertainty, Cost> costs;
  const EventId event = profile.default_event();
  if (std::all_of(uncertainties.begin(), uncertainties.end(),
                  [](Uncertainty kind) { return kind == Uncertainty::kNone; }))
    return;
  for (const SampleId sample : profile.samples().ids()) {
    const StackId stack = profile.samples()[sample].stack;
    if (stack) costs[uncertainties[profile.stacks[stack].location]] += profile.cost(sample, event);
  }
  const auto note = [&](Uncertainty kind, std::string_view what) {
    if (costs[kind] == 0 &&
        (kind != Uncertainty::kProbes ||
         std::find(uncertainties.begin(), uncertainties.end(), kind) == uncertainties.end()))
      return;
    diagnostics.note("{} of the self cost {}", percent(costs[kind], profile.total(event)), what);
  };
  note(Uncertainty::kIdenticalCode,
       "is in identical code that was folded into one, and is named \"a | b\"");
  note(Uncertainty::kProbes,
       "has approximate inline frames, from pseudo probes; build with -g for exact ones");
  // Valgrind can list instructions, but has no addresses for allocations.
  const bool has_remedy = static_cast<bool>(profile.events().with_role(Role::kInstructions));
  note(Uncertainty::kLineOnly,
       std::string(
           "is on lines whose inlined functions are ambiguous, and stays with their callers") +
           (has_remedy ? "; valgrind --dump-instr=yes removes the doubt" : ""));
  note(Uncertainty::kNamesakes,
       "is under names that may each stand for several functions, because the build has line "
       "tables only; build with -g to tell them apart");
}

/// Gives a call graph's locations the inlined frames that were found for them, and says what is
/// then an estimate.
void assign_graph_frames(Profile& profile, std::span<const InlineExpansion::Expanded> expanded,
                         IdVector<LocationId, Uncertainty>& uncertainties,
                         Diagnostics& diagnostics) {
  bool any_inlined = false;
  for (const auto& [id, frame, ambiguous] : expanded) {
    Location location = profile.locations[id];
    location.frame = frame;
    any_inlined = any_inlined || profile.frames[frame].inlined_into;
    if (ambiguous) uncertainties[id] = Uncertainty::kLineOnly;
    profile.locations.replace(id, location);
  }
  if (any_inlined) {
    profile.metadata.remove(KnownComment::kInliningUnresolved);
    profile.metadata.add(KnownComment::kInliningEstimated);
    diagnostics.note("call counts of inlined functions are estimates; all costs are exact");
  }
}

/// Valgrind joins the names of a function and its callers with apostrophes.
std::string demangled_with_callers(std::string_view name) {
  std::string result;
  while (true) {
    const std::string_view own = without_context(name);
    result += demangled(own);
    if (own.size() == name.size()) return result;
    result += '\'';
    name.remove_prefix(own.size() + 1);
  }
}

/// Demangles the names that inputs left mangled, and keeps what they printed as the linkage name.
/// Functions that then have one name become one, but a call graph's nodes stay apart.
void demangle_names(Profile& profile) {
  absl::flat_hash_map<FunctionId, FunctionId> renamed;
  for (const FunctionId id : profile.functions.ids()) {
    Function function = profile.functions[id];
    const std::string_view printed = profile.name_of(id);
    const std::string result =
        function.from_call_graph ? demangled_with_callers(printed) : demangled(printed);
    if (result == printed) continue;
    function.name = profile.strings.intern(result);
    if (function.from_call_graph) {
      profile.set_linkage_name(id, profile.linkage_name_of(id));
      profile.functions.replace(id, function);
    } else {
      renamed[id] = profile.add_function(function, profile.linkage_name_of(id));
    }
  }
  if (renamed.empty()) return;
  for (const FrameId id : profile.frames.ids()) {
    Frame frame = profile.frames[id];
    const auto found = renamed.find(frame.function);
    if (found == renamed.end()) continue;
    frame.function = found->second;
    profile.frames.replace(id, frame);
  }
}

class FrameAssigner {
 public:
  FrameAssigner(Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics)
      : profile_(profile),
        binaries_(binaries),
        diagnostics_(diagnostics),
        uncertainties_(profile.locations.size()),
        printed_as_(profile.locations.size()) {}

  void run(ResolvedAddresses& resolved) {
    for (size_t index = 0; index < resolved.modules.size(); ++index) {
      take_answers(resolved.bindings[resolved.modules[index]], resolved.answers[index],
                   resolved.expansions[index]);
    }
    for (const auto& [id, module] : resolved.bindings) name_the_rest(module);
    merge_repeated_outer_frames(profile_, printed_as_);
    note_uncertainties(profile_, uncertainties_, diagnostics_);
    demangle_names(profile_);
  }

 private:
  /// The module that will own the named locations. All recordings of the same file share one.
  ModuleId owner_of(const ModuleBindings& module) {
    if (module.module == kUnknownModule || !module.graph_nodes.empty()) return module.module;
    const Module& recorded = profile_.modules()[module.module];
    const ElfFile* file = module.binary != nullptr ? &module.binary->file() : nullptr;
    // Only the file can turn distances from the base into offsets.
    if (recorded.counts_from_base
            ? file == nullptr
            : recorded.keeps_placement && (file == nullptr || !recorded.build_id.empty())) {
      return module.module;
    }
    Module owner{.path = recorded.path, .build_id = recorded.build_id, .kind = recorded.kind};
    if (file != nullptr && owner.build_id.empty()) owner.build_id = file->build_id();
    if (file != nullptr && file->origin() && base_name(file->path()) == base_name(owner.path)) {
      owner.found_at = std::filesystem::absolute(file->path()).lexically_normal();
    }
    const ModuleId id = profile_.add_module(owner);
    if (binaries_.opened(id) == nullptr) binaries_.assign(id, module.binary);
    if (file != nullptr) place_if_stripped(id, *module.binary);
    return id;
  }

  /// A stored profile of stripped code may later meet only the debug file, which has lost its
  /// offsets. A mapping of the whole code segment gives them back. It lies at the ELF addresses,
  /// and so does not reveal where the code was loaded.
  void place_if_stripped(ModuleId id, Binary& binary) {
    const ElfFile& file = binary.file();
    const Module& module = profile_.modules()[id];
    if (module.kind != ModuleKind::kUser || module.build_id.empty() || module.keeps_placement ||
        !file.has_code() || file.code_segments().size() != 1 || binary.dwarf() != nullptr)
      return;
    const CodeSegment& code = file.code_segments()[0];
    const uint64_t into_page = code.range.begin.value() % kPageSize;
    const uint64_t pages = (into_page + (code.range.end - code.range.begin - 1)) / kPageSize + 1;
    profile_.keep_placement(id, {RuntimeAddress(code.range.begin.value() - into_page),
                                 pages * kPageSize, code.offset - into_page});
  }

  void take_answers(ModuleBindings& module, const ResolveRequest& answers,
                    const std::optional<InlineExpansion>& expansion) {
    if (expansion) {
      if (const std::string reason = expansion->contradiction(answers); !reason.empty())
        return reject_binary(module, reason, binaries_, diagnostics_);
    }
    const ModuleId owner = owner_of(module);
    FrameImporter importer(profile_, owner);
    if (expansion) {
      assign_graph_frames(profile_, expansion->expand(answers, profile_, importer), uncertainties_,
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
        location.frame = binding.function_only ? outer_without_line(resolution, importer)
                                               : importer.import(resolution.frames);
        location.is_folded = resolution.is_icf;
        location.naming = Naming::kFinal;
        uncertainties_[binding.location] = uncertainty_of(resolution);
      }
      profile_.locations.replace(binding.location, location);
    }
  }

  static FrameId outer_without_line(const Resolution& resolution, FrameImporter& importer) {
    SourceFrame outer = resolution.frames.front();
    outer.line = 0;
    return importer.import({&outer, 1});
  }

  /// Moves a return address to the start of its call, if that is found. Viewers accept either
  /// address, but none in between.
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
    const auto assign = [&](LocationId id, FrameId frame) {
      Location location = profile_.locations[id];
      if (location.naming != Naming::kFinal && location.module == module.module)
        location.module = owner;
      location.frame = frame;
      location.naming = Naming::kFinal;
      location.symbol_offset = Location::kNoSymbolOffset;
      profile_.locations.replace(id, location);
    };
    std::vector<LocationId> nameless;
    for (const auto* group : {&module.raw, &module.printed, &module.graph_nodes}) {
      for (const LocationId id : *group) {
        if (const FrameId frame = profile_.locations[id].frame) {
          assign(id, frame);
        } else {
          nameless.push_back(id);
        }
      }
    }
    const std::vector<FrameId> frames =
        name_fileless_code(profile_, binaries_, diagnostics_, module.module, owner, nameless);
    for (size_t index = 0; index < nameless.size(); ++index)
      assign(nameless[index], frames[index] ? frames[index] : profile_.unresolved_frame(owner));
  }

  Profile& profile_;
  BinaryStore& binaries_;
  Diagnostics& diagnostics_;
  IdVector<LocationId, Uncertainty> uncertainties_;
  IdVector<LocationId, PrintedAs> printed_as_;
};

}  // namespace

ResolvedAddresses resolve_addresses(const Profile& profile, Bindings bindings, InlineSource source,
                                    WorkerPool& pool) {
  ResolvedAddresses resolved{.bindings = std::move(bindings),
                             .resolver = std::make_unique<Resolver>(pool, source)};
  for (const auto& [id, module] : resolved.bindings) {
    if (module.binary == nullptr) continue;
    std::vector<ElfAddress> addresses;
    std::optional<InlineExpansion>& expansion = resolved.expansions.emplace_back();
    if (!module.graph_nodes.empty())
      addresses = expansion.emplace(profile, *module.binary, module.graph_nodes).addresses_needed();
    for (const Binding& binding : module.placed) addresses.push_back(binding.meant());
    resolved.modules.push_back(id);
    resolved.answers.emplace_back(module.binary, std::move(addresses));
  }
  resolved.resolver->resolve(resolved.answers);
  return resolved;
}

void assign_frames(Profile& profile, ResolvedAddresses resolved, BinaryStore& binaries,
                   Diagnostics& diagnostics) {
  FrameAssigner(profile, binaries, diagnostics).run(resolved);
}

}  // namespace inlinegrind
