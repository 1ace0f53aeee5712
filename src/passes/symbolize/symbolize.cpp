#include "passes/symbolize/symbolize.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "binary/elf/instructions.h"
#include "passes/symbolize/doubts.h"
#include "passes/symbolize/fileless_symbols.h"
#include "passes/symbolize/host_expansion.h"
#include "passes/symbolize/printed_addresses.h"
#include "passes/symbolize/repeated_hosts.h"

namespace inlinegrind {
namespace {

struct Lookup {
  LocationId location;
  ElfAddress address;
  bool is_return = false;

  ElfAddress meant() const { return is_return ? address - 1 : address; }
};

/// One module's share of the work.
struct ModuleWork {
  ModuleId module;
  Binary* binary = nullptr;
  std::vector<LocationId> raw;
  std::vector<LocationId> printed;
  std::vector<LocationId> hosts;
  std::vector<Lookup> lookups;
  std::optional<HostExpansion> expansion;
};

/// Whether a caller's address is where code resumes, with no call before it.
bool resumes_without_call(Binary& binary, ElfAddress address) {
  const std::span<const Symbol> aliases = binary.symbols().at(address);
  if (aliases.empty() || aliases[0].range.begin != address) return false;
  const std::span<const Symbol> before = binary.symbols().at(address - 1);
  return aliases[0].name == "__restore_rt" || aliases[0].name.ends_with("_sigreturn") ||
         (!before.empty() && is_kernel_padding(before[0].name));
}

std::string_view last_identifier(std::string_view comparable) {
  return comparable.substr(comparable.rfind(':') + 1);
}

class Symbolizer {
 public:
  Symbolizer(Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics)
      : profile_(profile),
        binaries_(binaries),
        diagnostics_(diagnostics),
        doubts_(profile.locations.size()),
        printed_as_(profile.locations.size()) {}

  void run(InlineSource source) {
    group_by_module();
    for (auto& [module, work] : work_) work.binary = binaries_.get(profile_, module);
    binaries_.pool().catch_up();

    std::vector<ModuleWork*> resolvable;
    std::vector<ResolveRequest> requests;
    for (auto& [module, work] : work_) {
      if (work.binary == nullptr || !plan(work)) continue;
      std::vector<ElfAddress> addresses;
      if (work.expansion) addresses = work.expansion->addresses_needed();
      for (const Lookup& lookup : work.lookups) addresses.push_back(lookup.meant());
      resolvable.push_back(&work);
      requests.emplace_back(work.binary, std::move(addresses));
    }
    Resolver resolver(binaries_.pool(), source);
    resolver.resolve(requests);
    for (size_t index = 0; index < requests.size(); ++index)
      commit(*resolvable[index], requests[index]);
    for (auto& [module, work] : work_) name_the_rest(work);
    merge_repeated_hosts(profile_, printed_as_);
    note_doubts(profile_, doubts_, diagnostics_);
  }

 private:
  void group_by_module() {
    for (const LocationId id : profile_.locations.ids()) {
      const Location& location = profile_.locations[id];
      if (location.naming == Naming::kFinal) continue;
      ModuleWork& work = work_[location.module];
      work.module = location.module;
      if (location.naming == Naming::kNone) {
        work.raw.push_back(id);
      } else {
        (location.naming == Naming::kHost ? work.hosts : work.printed).push_back(id);
      }
    }
  }

  void reject(ModuleWork& work, std::string_view reason) {
    if (!reason.empty()) {
      diagnostics_.warn("{} does not match the profile and is not used: {}",
                        work.binary->file().path(), reason);
    }
    binaries_.assign(work.module, nullptr);
    work.binary = nullptr;
  }

  /// Finds the addresses to resolve. False if the binary turns out not to be the recorded one.
  bool plan(ModuleWork& work) {
    Binary& binary = *work.binary;
    const auto look_up = [&](LocationId id, ElfAddress address) {
      if (!address.known()) return;
      work.lookups.push_back(
          {id, address,
           profile_.locations[id].is_return && !resumes_without_call(binary, address)});
    };
    for (const LocationId id : work.raw) {
      const Location& location = profile_.locations[id];
      // A call may be the last instruction of a segment.
      const uint64_t back = location.is_return ? 1 : 0;
      if (const ElfAddress address = binary.address_of(location.offset - back); address.known())
        look_up(id, address + back);
    }
    if (!work.printed.empty()) {
      PrintedAddresses printed(profile_, binary, work.printed);
      const Module& recorded = profile_.modules()[work.module];
      const bool vouched_for = !recorded.build_id.empty() || recorded.maps_segment ||
                               !binaries_.paths().symfs.empty() || !work.raw.empty();
      if (recorded.build_id.empty() &&
          (!printed.contradiction().empty() || !(printed.confirmed() || vouched_for))) {
        reject(work, printed.contradiction());
        return false;
      }
      for (const LocationId id : work.printed) look_up(id, printed.address_of(id));
      if (const auto unknown = work_.find(kUnknownModule); unknown != work_.end()) {
        for (const LocationId id : unknown->second.printed) {
          if (profile_.locations[id].frame) look_up(id, printed.address_of(id));
        }
      }
    }
    if (!work.hosts.empty()) work.expansion.emplace(profile_, binary, work.hosts);
    return true;
  }

  /// The module that results belong to: one for all recordings of the same file.
  ModuleId owner_of(const ModuleWork& work) {
    if (work.module == kUnknownModule || !work.hosts.empty()) return work.module;
    const Module& recorded = profile_.modules()[work.module];
    Module owner{.path = recorded.path, .build_id = recorded.build_id};
    if (recorded.keeps_placement && (work.binary == nullptr || !owner.build_id.empty()))
      return work.module;
    if (work.binary != nullptr && owner.build_id.empty())
      owner.build_id = work.binary->file().build_id();
    if (work.binary != nullptr && work.binary->file().descriptor() >= 0 &&
        base_name(work.binary->file().path()) == base_name(owner.path)) {
      owner.found_at = std::filesystem::absolute(work.binary->file().path()).lexically_normal();
    }
    const ModuleId id = profile_.add_module(owner);
    if (binaries_.opened(id) == nullptr) binaries_.assign(id, work.binary);
    return id;
  }

  void commit(ModuleWork& work, const ResolveRequest& resolved) {
    if (work.expansion) {
      if (const std::string reason = work.expansion->contradiction(resolved); !reason.empty())
        return reject(work, reason);
    }
    const ModuleId owner = owner_of(work);
    FrameImporter importer(profile_, owner);
    if (work.expansion) commit_hosts(work.expansion->expand(resolved, profile_, importer));

    std::stable_sort(
        work.lookups.begin(), work.lookups.end(),
        [](const Lookup& left, const Lookup& right) { return left.address < right.address; });
    InstructionSweep sweep(work.binary->file());
    for (const Lookup& lookup : work.lookups) {
      Location location = profile_.locations[lookup.location];
      const Resolution& resolution = resolved.at(lookup.meant());
      if (location.naming == Naming::kFinal ||
          (location.module == kUnknownModule &&
           !is_same_function(location, resolution, *work.binary))) {
        continue;
      }
      const FileOffset printed_address = location.offset;
      // Viewers need the start of the call, or else the return address: nothing in between.
      location.address = lookup.address;
      location.is_return = lookup.is_return;
      if (lookup.is_return && resolution.boundary.known()) {
        if (const auto call = sweep.containing(lookup.meant(), resolution.boundary)) {
          location.address = call->address;
          location.is_return = false;
        }
      }
      const FileOffset offset = work.binary->offset_of(location.address);
      if (offset.known() && !is_kernel(module_kind(profile_.modules()[owner].path)))
        location.offset = offset;
      location.module = owner;
      if (!resolution.frames.empty() && !printed_says_more(location, resolution)) {
        if (location.frame)
          printed_as_[lookup.location] = {printed_address, profile_.depth_of(location.frame)};
        location.frame = importer.import(resolution.frames);
        location.is_folded = resolution.folded;
        location.naming = Naming::kFinal;
        if (resolution.folded || resolution.approximate)
          doubts_[lookup.location] = resolution.folded ? Doubt::kFolded : Doubt::kProbes;
      }
      profile_.locations.replace(lookup.location, location);
    }
  }

  void commit_hosts(const std::vector<HostExpansion::Expanded>& expanded) {
    bool any_inlined = false;
    for (const auto& [id, frame, ambiguous] : expanded) {
      Location location = profile_.locations[id];
      location.frame = frame;
      any_inlined = any_inlined || profile_.frames[frame].inlined_into;
      if (ambiguous) doubts_[id] = Doubt::kLineOnly;
      profile_.locations.replace(id, location);
    }
    if (any_inlined) {
      profile_.metadata.add_comment(fmt::format(
          "{}resolved; call counts of inlined functions are estimates", kInliningTopic));
      diagnostics_.note("call counts of inlined functions are estimates; all costs are exact");
    }
  }

  /// perf drops the module of a function whose DWARF name is not its symbol's.
  bool is_same_function(const Location& location, const Resolution& resolution,
                        Binary& binary) const {
    if (resolution.frames.empty()) return false;
    const std::string printed = comparable_name(
        profile_.name_of(profile_.frames[profile_.outermost(location.frame)].function));
    return last_identifier(printed) ==
               last_identifier(comparable_name(resolution.frames[0].function->name)) ||
           SymbolMatcher(binary.symbols())
               .matches(binary.symbols().at(resolution.address), printed);
  }

  /// The machine that printed the text may have had debug information that this one lacks.
  bool printed_says_more(const Location& location, const Resolution& resolution) const {
    if (!location.frame || resolution.frames.size() > 1 || resolution.frames[0].line != 0)
      return false;
    return profile_.frames[location.frame].inlined_into ||
           profile_.frames[location.frame].line != 0;
  }

  void name_the_rest(const ModuleWork& work) {
    const ModuleId owner = owner_of(work);
    std::vector<LocationId> nameless;
    const auto settle = [&](LocationId id, FrameId frame) {
      Location location = profile_.locations[id];
      if (location.naming != Naming::kFinal && location.module == work.module)
        location.module = owner;
      location.frame = frame;
      location.naming = Naming::kFinal;
      location.symbol_offset = Location::kNoSymbolOffset;
      profile_.locations.replace(id, location);
    };
    for (const auto* group : {&work.raw, &work.printed, &work.hosts}) {
      for (const LocationId id : *group) {
        if (const FrameId frame = profile_.locations[id].frame) {
          settle(id, frame);
        } else {
          nameless.push_back(id);
        }
      }
    }
    const std::vector<FrameId> frames =
        name_fileless_code(profile_, binaries_, diagnostics_, work.module, owner, nameless);
    for (size_t index = 0; index < nameless.size(); ++index) {
      settle(nameless[index], frames[index] ? frames[index] : profile_.unresolved_frame(owner));
    }
  }

  Profile& profile_;
  BinaryStore& binaries_;
  Diagnostics& diagnostics_;
  std::map<ModuleId, ModuleWork> work_;
  IdVector<LocationId, Doubt> doubts_;
  IdVector<LocationId, PrintedAs> printed_as_;
};

}  // namespace

void symbolize(Profile& profile, BinaryStore& binaries, InlineSource source,
               Diagnostics& diagnostics) {
  Symbolizer(profile, binaries, diagnostics).run(source);
}

}  // namespace inlinegrind
