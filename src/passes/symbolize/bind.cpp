// A raw location has a file offset, which the binary's segments turn into an ELF address. `perf
// script` text is harder: by version and mode perf prints file offsets or run-time addresses, and
// no build id.
//
// But a printed "address symbol+offset" can be checked. Read as a file offset, as an ELF address,
// or under some page-aligned load bias, the address less the offset must be where the binary has
// that symbol. A frame that fits confirms both the binary and that reading. A frame whose symbol
// lies elsewhere in the binary contradicts it. Without the offset, a run-time address still fits at
// most one byte of a symbol shorter than a page. Frames that cannot be checked are read the way
// that most of the checked ones were.

#include "passes/symbolize/bind.h"

#include <algorithm>

#include "base/text/text.h"
#include "binary/elf/instructions.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

bool has_symbol_offset(const Location& location) {
  return location.symbol_offset != Location::kNoSymbolOffset;
}

/// Finds the ELF addresses of one module's printed frames, and checks them against the binary.
class PrintedAddresses {
 public:
  /// Weighs the evidence of all the module's printed `locations`.
  PrintedAddresses(const Profile& profile, Binary& binary, std::span<const LocationId> locations)
      : profile_(profile), binary_(binary), matcher_(binary.symbols()) {
    for (const LocationId id : locations) {
      if (profile.locations[id].frame && contradiction_.empty()) weigh_named(id);
    }
    if (!confirmed_) weigh_calls(locations);
  }

  /// How the binary contradicts the text; empty if it does not.
  const std::string& contradiction() const { return contradiction_; }
  /// Whether anything shows that the binary is the one that ran.
  bool confirmed() const { return confirmed_; }

  /// The ELF address, or unknown. For a location that was printed without its module, this only
  /// checks that some symbol starts where the printed one does.
  ElfAddress address_of(LocationId id) {
    if (const auto placed = placed_.find(id); placed != placed_.end()) return placed->second;
    const Location& location = profile_.locations[id];
    for (const ElfAddress address : readings(location)) {
      if (location.module != kUnknownModule) return address;
      const std::span<const Symbol> aliases = binary_.symbols().at(address);
      if (!aliases.empty() && (!has_symbol_offset(location) ||
                               address - aliases[0].range.begin == location.symbol_offset))
        return address;
    }
    return {};
  }

 private:
  void weigh_named(LocationId id) {
    const Location& location = profile_.locations[id];
    const std::string_view printed = profile_.name_of(profile_.outer_function(location));
    if (printed.ends_with("@plt")) return;  // perf names stubs by their order, and often wrongly
    const std::string name = comparable_name(printed);
    const uint64_t into = has_symbol_offset(location) ? location.symbol_offset : 0;
    const SymbolTable& symbols = binary_.symbols();

    const ElfAddress as_offset = binary_.address_of(location.offset);
    const ElfAddress as_address(location.offset.value());
    const bool may_be_address = location.naming == Naming::kPrintedAddress;
    for (const ElfAddress address : {as_offset, may_be_address ? as_address : ElfAddress()}) {
      const std::span<const Symbol> aliases = symbols.at(address - into);
      if (!address.known() || aliases.empty() ||
          (has_symbol_offset(location) && aliases[0].range.begin != address - into))
        continue;
      if (matcher_.matches(aliases, name) && confirm(id, address)) return;
    }

    // Libraries are loaded at page boundaries, so a run-time address keeps its last digits.
    const std::span<const Symbol* const> namesakes = matcher_.named(name);
    // perf stretches a symbol without a size, such as _init, over whatever follows it.
    if (std::any_of(namesakes.begin(), namesakes.end(),
                    [](const Symbol* symbol) { return !symbol->is_sized; }))
      return;
    const bool in_file = as_offset.known() || binary_.file().is_code(as_address);
    std::vector<ElfAddress> fitting;
    for (const Symbol* symbol : namesakes) {
      const uint64_t in_page = (as_address - symbol->range.begin) % kPageSize;
      if (has_symbol_offset(location)) {
        if (in_page == into % kPageSize) fitting.push_back(symbol->range.begin + into);
      } else if (symbol->range.end - symbol->range.begin >= kPageSize) {
        if (may_be_address && !in_file) return;  // Any address fits it.
      } else if (symbol->range.contains(symbol->range.begin + in_page)) {
        fitting.push_back(symbol->range.begin + in_page);
      }
    }
    if (may_be_address && !in_file && !fitting.empty()) {
      if (fitting.front() == fitting.back()) confirm(id, fitting.front());
      return;
    }

    const std::span<const Symbol> there = symbols.at(as_offset.known() ? as_offset : as_address);
    // Without symbols of its own, perf may have had an alias that this file lacks.
    const bool may_be_alias = !there.empty() && namesakes.empty() &&
                              (contains(name, there[0].name) || contains(there[0].name, name) ||
                               contains(name, "::") || name.starts_with('_'));
    if ((!namesakes.empty() && (in_file || may_be_address || has_symbol_offset(location))) ||
        (in_file && !there.empty() && there[0].is_sized && !may_be_alias &&
         !there[0].name.ends_with("@plt"))) {
      // The HTML page repeats this warning, and must not reveal where the kernel was loaded.
      contradiction_ =
          is_kernel(profile_.modules()[location.module].kind)
              ? fmt::format("it does not have {} at the recorded address", printed)
              : fmt::format("it does not have {} at {:#x}", printed, location.offset.value());
    }
  }

  /// Where no symbol was printed, return addresses still have to follow calls.
  void weigh_calls(std::span<const LocationId> locations) {
    size_t fitting = 0;
    for (const LocationId id : locations) {
      const ElfAddress address = address_of(id);
      if (!profile_.locations[id].is_return || !address.known()) continue;
      // After DWARF unwinding, perf prints the address less one.
      if (!follows_call(binary_.file(), address) && !follows_call(binary_.file(), address + 1))
        return;
      ++fitting;
    }
    confirmed_ = fitting > 0;
  }

  /// The ELF addresses that a printed number can mean, the likeliest first.
  std::vector<ElfAddress> readings(const Location& location) {
    std::vector<ElfAddress> addresses;
    size_t at_biases = 0;
    if (location.naming == Naming::kPrintedAddress) {
      for (const auto& [bias, count] : biases_) {
        const ElfAddress address(location.offset.value() - bias);
        at_biases += count;
        if (binary_.file().is_code(address)) addresses.push_back(address);
      }
      if (addresses.size() > 1)
        addresses.clear();  // two processes had the file at overlapping places
    }
    if (const ElfAddress address = binary_.address_of(location.offset); address.known()) {
      addresses.insert(at_offsets_ >= at_biases ? addresses.begin() : addresses.end(), address);
    } else if (addresses.empty() && binary_.file().is_code(ElfAddress(location.offset.value()))) {
      addresses.emplace_back(location.offset.value());
    }
    return addresses;
  }

  bool confirm(LocationId id, ElfAddress address) {
    const FileOffset printed = profile_.locations[id].offset;
    ++(binary_.address_of(printed) == address ? at_offsets_
                                              : biases_[printed.value() - address.value()]);
    placed_[id] = address;
    return confirmed_ = true;
  }

  const Profile& profile_;
  Binary& binary_;
  SymbolMatcher matcher_;
  absl::flat_hash_map<LocationId, ElfAddress> placed_;
  /// How many frames were seen at each load bias, and how many at their file offsets.
  std::map<uint64_t, size_t> biases_;
  size_t at_offsets_ = 0;
  std::string contradiction_;
  bool confirmed_ = false;
};

/// Gives the callers among some locations their own ones, `as_caller`. The leaves keep the old.
void replace_callers(Profile& profile, const absl::flat_hash_map<LocationId, Location>& as_caller) {
  const size_t nodes = profile.stacks.size();
  IdVector<StackId, bool> calls(nodes);
  bool any_changes = false;
  for (const StackNode& node : profile.stacks) {
    if (!node.caller) continue;
    calls[node.caller] = true;
    any_changes = any_changes || as_caller.contains(profile.stacks[node.caller].location);
  }
  if (!any_changes) return;
  IdVector<StackId, StackNode> old;
  for (const StackNode& node : profile.stacks) old.push(node);
  profile.stacks = {};
  IdVector<StackId, StackId> moved(nodes);
  const auto intern = [&](StackId id, LocationId location) {
    return profile.stacks.intern({old[id].caller ? moved[old[id].caller] : StackId(), location});
  };
  for (const StackId id : old.ids()) {
    if (!calls[id]) continue;
    const auto other = as_caller.find(old[id].location);
    moved[id] = intern(
        id, other != as_caller.end() ? profile.locations.intern(other->second) : old[id].location);
  }
  profile.rewrite_samples([&](Sample sample, CostRow) {
    if (sample.stack) sample.stack = intern(sample.stack, old[sample.stack].location);
    return std::optional(sample);
  });
}

/// Lets the locations that were stored with only a symbol's name be resolved again. pprof does not
/// say what the address of a named caller means. Ours is that of its call, with two exceptions.
void forget_bare_names(Profile& profile, BinaryStore& binaries) {
  absl::flat_hash_map<LocationId, Location> as_caller;
  IdVector<ModuleId, std::optional<Binary*>> at_hand(profile.modules().size());
  for (const LocationId id : profile.locations.ids()) {
    Location location = profile.locations[id];
    const Module& module = profile.modules()[location.module];
    if (location.naming != Naming::kFinal || !location.frame || !location.offset.known() ||
        module.kind != ModuleKind::kUser || module.build_id.empty()) {
      continue;
    }
    const Frame& frame = profile.frames[location.frame];
    if (frame.line != 0 || frame.file != kEmptyString || frame.inlined_into) continue;
    // These never have lines, and to learn that would take reading the debug information.
    const std::string_view name = profile.name_of(frame.function);
    if (name == "_start" || name.ends_with("@plt")) continue;
    std::optional<Binary*>& binary = at_hand[location.module];
    if (!binary) binary = binaries.get_if_at_hand(profile, location.module);
    if (*binary == nullptr || (*binary)->dwarf() == nullptr ||
        !(*binary)->dwarf()->unit_at((*binary)->address_of(location.offset))) {
      continue;
    }
    location.frame = {};
    location.naming = Naming::kNone;
    profile.locations.replace(id, location);
    if (location.is_restored) continue;

    const ElfAddress address = (*binary)->address_of(location.offset);
    const std::span<const Symbol> aliases = (*binary)->symbols().at(address);
    // Without a decoder the call's start was not found, and the return address stayed.
    location.is_return = !can_decode((*binary)->file().machine());
    // Repair puts a restored frame at its function's start if it does not know how that was left.
    location.is_restored =
        !location.is_return && !aliases.empty() && aliases[0].range.begin == address;
    if (location.is_return || location.is_restored) as_caller[id] = location;
  }
  if (!as_caller.empty()) replace_callers(profile, as_caller);
}

Bindings grouped_by_module(const Profile& profile) {
  Bindings bindings;
  for (const LocationId id : profile.locations.ids()) {
    const Location& location = profile.locations[id];
    if (location.naming == Naming::kFinal) continue;
    ModuleBindings& module = bindings[location.module];
    module.module = location.module;
    if (location.naming == Naming::kNone) {
      module.raw.push_back(id);
    } else {
      (location.naming == Naming::kGraphNode ? module.graph_nodes : module.printed).push_back(id);
    }
  }
  return bindings;
}

/// Whether a caller's address is where code resumes, with no call before it.
bool resumes_without_call(Binary& binary, ElfAddress address) {
  const std::span<const Symbol> aliases = binary.symbols().at(address);
  if (aliases.empty() || aliases[0].range.begin != address) return false;
  const std::span<const Symbol> before = binary.symbols().at(address - 1);
  return aliases[0].name == "__restore_rt" || aliases[0].name.ends_with("_sigreturn") ||
         (!before.empty() && is_kernel_padding(before[0].name));
}

void place(const Profile& profile, ModuleBindings& module, LocationId id, ElfAddress address) {
  if (!address.known()) return;
  const Location& location = profile.locations[id];
  // Repair puts a restored frame at its function's start if it does not know how that was left.
  const auto starts_function = [&] {
    const std::span<const Symbol> aliases = module.binary->symbols().at(address);
    return !aliases.empty() && aliases[0].range.begin == address;
  };
  module.placed.push_back({id, address,
                           location.is_return && !resumes_without_call(*module.binary, address),
                           location.is_restored && starts_function()});
}

void place_raw(const Profile& profile, ModuleBindings& module) {
  for (const LocationId id : module.raw) {
    const Location& location = profile.locations[id];
    // A call may be the last instruction of a segment.
    const FileOffset meant = location.meant_offset();
    if (const ElfAddress address = module.binary->address_of(meant); address.known())
      place(profile, module, id, address + (location.offset - meant));
  }
}

/// Places the addresses of a module that counts them from its base.
void place_from_base(const Profile& profile, ModuleBindings& module) {
  const ElfFile& file = module.binary->file();
  const auto fitting = [&](ElfAddress base) {
    return std::ranges::count_if(module.raw, [&](LocationId id) {
      const Location& location = profile.locations[id];
      const ElfAddress address = base + location.offset.value();
      return location.is_return ? follows_call(file, address) : file.is_code(address);
    });
  };
  ElfAddress base = file.base();
  // If the code starts in the file's first page, as lld lays out a small program, samply 0.13 takes
  // its mapping for that of the first segment, and so gives file offsets. The code tells which.
  if (file.has_code() && file.code_segments()[0].offset < FileOffset(kPageSize)) {
    const CodeSegment& code = file.code_segments()[0];
    const ElfAddress shifted = code.range.begin - code.offset.value();
    if (shifted != base && fitting(shifted) > fitting(base)) base = shifted;
  }
  for (const LocationId id : module.raw) {
    const Location& location = profile.locations[id];
    if (file.is_code(base + location.meant_offset().value()))
      place(profile, module, id, base + location.offset.value());
  }
}

/// Without a build id, what the text printed must show that the binary is the right one.
void place_printed(const Profile& profile, ModuleBindings& module,
                   std::span<const LocationId> without_module, BinaryStore& binaries,
                   Diagnostics& diagnostics) {
  PrintedAddresses printed(profile, *module.binary, module.printed);
  const Module& recorded = profile.modules()[module.module];
  const bool vouched_for =
      recorded.maps_segment || !binaries.paths().symfs.empty() || !module.raw.empty();
  if (recorded.build_id.empty() &&
      (!printed.contradiction().empty() || !(printed.confirmed() || vouched_for))) {
    return reject_binary(module, printed.contradiction(), binaries, diagnostics);
  }
  for (const LocationId id : module.printed) place(profile, module, id, printed.address_of(id));
  for (const LocationId id : without_module) {
    if (profile.locations[id].frame) place(profile, module, id, printed.address_of(id));
  }
}

}  // namespace

std::string comparable_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("@'"));
  // perf prints a region of a C++ function under the function's own name.
  if (const auto region = parse_region_symbol(name); region && !region->function.empty())
    name = region->function;
  name = function_of_region(name).value_or(name);
  return short_name(demangled(without_clone_suffix(name.substr(0, name.find(" [clone .")))));
}

bool SymbolMatcher::matches(std::span<const Symbol> aliases, const std::string& comparable) {
  return std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
    const auto [entry, inserted] = comparable_.try_emplace(&alias);
    if (inserted) entry->second = comparable_name(alias.name);
    return entry->second == comparable;
  });
}

std::span<const Symbol* const> SymbolMatcher::named(const std::string& comparable) {
  if (by_name_.empty()) {
    for (const Symbol& symbol : symbols_.all()) {
      if (!symbol.name.ends_with("@plt")) by_name_[comparable_name(symbol.name)].push_back(&symbol);
    }
  }
  const auto found = by_name_.find(comparable);
  if (found == by_name_.end()) return {};
  return found->second;
}

Bindings bind_locations(Profile& profile, BinaryStore& binaries, WorkerPool& pool,
                        Diagnostics& diagnostics) {
  forget_bare_names(profile, binaries);
  Bindings bindings = grouped_by_module(profile);
  for (auto& [id, module] : bindings) module.binary = binaries.get(profile, id);
  pool.help();

  std::span<const LocationId> without_module;
  if (const auto unknown = bindings.find(kUnknownModule); unknown != bindings.end())
    without_module = unknown->second.printed;
  for (auto& [id, module] : bindings) {
    if (module.binary == nullptr) continue;
    (profile.modules()[id].counts_from_base ? place_from_base : place_raw)(profile, module);
    if (!module.printed.empty())
      place_printed(profile, module, without_module, binaries, diagnostics);
  }
  return bindings;
}

void reject_binary(ModuleBindings& module, std::string_view reason, BinaryStore& binaries,
                   Diagnostics& diagnostics) {
  if (!reason.empty()) {
    diagnostics.warn("{} does not match the profile and is not used: {}",
                     module.binary->file().path(), reason);
  }
  binaries.assign(module.module, nullptr);
  module.binary = nullptr;
  module.placed.clear();
}

}  // namespace inlinegrind
