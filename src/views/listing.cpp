// Costs are first summed by location, and handed to each listed function among that location's
// frames. The symbols around those addresses are then disassembled, and all their instructions are
// resolved, since the profile has frames only for the addresses that were sampled.
#include "views/listing.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "binary/elf/disassembly.h"
#include "binary/elf/instructions.h"
#include "binary/objdump/objdump.h"
#include "binary/resolver.h"
#include "model/stack_walk.h"

namespace inlinegrind {
namespace {

struct LocationCostCollector {
  void enter(LocationId location) {
    levels.emplace_back(location, 0);
    ++on_stack[location];
  }
  void sample(SampleId sample) {
    if (levels.empty()) return;
    costs[levels.back().first].self += profile.cost(sample, event);
    if (instructions) costs[levels.back().first].executions += profile.cost(sample, instructions);
    levels.back().second += profile.cost(sample, event);
  }
  void leave() {
    const auto [location, inclusive] = levels.back();
    levels.pop_back();
    --on_stack[location];
    if (levels.empty()) return;
    levels.back().second += inclusive;
    if (on_stack[levels.back().first] == 1) costs[levels.back().first].in_callees += inclusive;
  }

  const Profile& profile;
  EventId event;
  EventId instructions = profile.events().with_role(Role::kInstructions);
  IdVector<LocationId, InstructionCosts> costs{profile.locations.size()};
  IdVector<LocationId, uint32_t> on_stack{profile.locations.size()};
  std::vector<std::pair<LocationId, Cost>> levels;
};

/// Where one function has costs.
struct FunctionSites {
  struct Site {
    LocationId location;
    InstructionCosts costs;
    /// See ListedInstruction.
    uint64_t return_address = 0;
  };

  FunctionId function;
  Cost self = 0;
  Cost with_inlined = 0;
  /// By module and address or, in a profile without addresses, by module, file and line.
  std::map<std::tuple<ModuleId, uint64_t, StringId, uint32_t>, Site> sites;
};

/// The symbol over a location, where its machine code is at hand.
struct CodeAround {
  CodeAround(const ListingContext& context, const Location& location) {
    if (location.address.known()) binary = context.binaries.get(context.profile, location.module);
    if (binary == nullptr || !binary->file().has_code()) return;
    const bool follows_call = location.is_return && needs_objdump(binary->file().machine());
    const auto aliases = binary->symbols().at(location.address - (follows_call ? 1 : 0));
    if (!aliases.empty()) symbol = aliases.data();
  }

  Binary* binary = nullptr;
  /// Null if the code is not at hand.
  const Symbol* symbol = nullptr;
};

/// Where the call starts that returns to a location. Only objdump knows that for a machine which we
/// cannot decode. Unknown for any other location.
ElfAddress call_returning_to(const Location& location, const ListingContext& context,
                             const Objdump& objdump) {
  if (!location.is_return) return {};
  const CodeAround code(context, location);
  if (code.symbol == nullptr) return {};
  const auto before = objdump.lines_in(*code.binary, {code.symbol->range.begin, location.address});
  return before.empty() ? ElfAddress() : before.back().address;
}

std::vector<FunctionSites> sites_of_functions(const ListingContext& context,
                                              std::span<const FunctionId> functions,
                                              const Objdump& objdump) {
  const Profile& profile = context.profile;
  const EventId event = context.event;
  LocationCostCollector collector{profile, event};
  walk_stacks(profile, all_samples(profile), collector);
  for (const ArcId arc : profile.arcs().ids()) {
    add_checked(collector.costs[profile.arcs()[arc].source].in_callees,
                profile.inclusive_costs(arc)[event.index()]);
  }
  for (const JumpId jump : profile.jumps().ids()) {
    JumpCounts& counts = collector.costs[profile.jumps()[jump].source].jumps;
    add_checked(counts.taken, profile.jump_counts(jump).taken);
    add_checked(counts.executed, profile.jump_counts(jump).executed);
  }

  std::vector<FunctionSites> listed;
  absl::flat_hash_map<FunctionId, size_t> index_of;
  for (const FunctionId function : functions) {
    index_of[function] = listed.size();
    listed.push_back({function});
  }
  std::vector<FunctionId> seen;
  for (const LocationId id : profile.locations.ids()) {
    const Location& location = profile.locations[id];
    const InstructionCosts& found = collector.costs[id];
    if (found.self == 0 && found.in_callees == 0 && found.executions == 0 &&
        found.jumps.executed == 0)
      continue;
    seen.clear();
    for (FrameId at = location.frame; at; at = profile.frames[at].inlined_into) {
      const auto index = index_of.find(profile.frames[at].function);
      if (index == index_of.end() ||
          std::find(seen.begin(), seen.end(), index->first) != seen.end())
        continue;
      seen.push_back(index->first);
      FunctionSites& function = listed[index->second];
      const Frame line = location.shown_address() == 0 ? profile.frames[location.frame] : Frame();
      const ElfAddress call = call_returning_to(location, context, objdump);
      const uint64_t address = call.known() ? call.value() : location.shown_address();
      auto& [shown, sum, return_address] =
          function.sites[{location.module, address, line.file, line.line}];
      shown = id;
      if (call.known()) return_address = location.address.value();
      sum.self += found.self;
      sum.executions += found.executions;
      add_checked(sum.in_callees, found.in_callees);
      add_checked(sum.jumps.taken, found.jumps.taken);
      add_checked(sum.jumps.executed, found.jumps.executed);
      function.with_inlined += found.self;
      function.self += at == location.frame ? found.self : 0;
    }
  }
  return listed;
}

/// A target inside another symbol, or at the start of this one, is followed by that symbol's name.
std::string with_target_name(const Assembly& assembly, Binary& binary, const Symbol& outer) {
  const std::span<const Symbol> target =
      assembly.target.known() ? binary.symbols().at(assembly.target) : std::span<const Symbol>();
  if (target.empty() || (target.data() == &outer && assembly.target != outer.range.begin))
    return assembly.text;
  return fmt::format("{} <{}>", assembly.text, short_name(demangle(target[0].name)));
}

bool are_same_frame(const SourceFrame& one, const SourceFrame& other) {
  return one.function == other.function && one.file == other.file && one.line == other.line;
}

class ListingMaker {
 public:
  ListingMaker(const ListingContext& context, const Objdump& objdump)
      : context_(context),
        objdump_(objdump),
        profile_(context.profile),
        resolver_(context.pool, context.names.inline_source) {}

  Listing list(const FunctionSites& function) {
    Listing listing{function.function, function.self, function.with_inlined};
    std::vector<const FunctionSites::Site*> without_code;
    const Symbol* previous = nullptr;
    for (const auto& [key, site] : function.sites) {
      const Location& location = profile_.locations[site.location];
      const CodeAround code(context_, location);
      if (code.symbol == nullptr || (!can_decode(code.binary->file().machine()) &&
                                     objdump_.lines_in(*code.binary, code.symbol->range).empty())) {
        without_code.push_back(&site);
      } else if (std::exchange(previous, code.symbol) != code.symbol) {
        listing.symbols.push_back(
            list_symbol(function, location.module, *code.binary, *code.symbol));
      }
    }
    for (const FunctionSites::Site* site : without_code) {
      const Location& location = profile_.locations[site->location];
      const Frame& frame = profile_.frames[location.frame];
      ListedInstruction row{location.shown_address(), site->costs};
      row.line = line_at(std::string(profile_.strings[frame.file]), frame.line, location.module);
      if (frame.function != function.function)
        row.inlined.push_back(short_name(profile_.name_of(frame.function)));
      listing.without_code.push_back(std::move(row));
    }
    return listing;
  }

 private:
  ListedSymbol list_symbol(const FunctionSites& function, ModuleId module, Binary& binary,
                           const Symbol& symbol) {
    const std::string_view file = profile_.strings[profile_.functions[function.function].file];
    ListedSymbol listed{module, demangle(symbol.name),
                        binary.build_flags(symbol.range.begin, file)};
    std::vector<ElfAddress> addresses;
    absl::flat_hash_map<uint64_t, uint64_t> jump_targets;
    const std::span<const ObjdumpLine> dumped = objdump_.lines_in(binary, symbol.range);
    for (const auto& [address, assembly, is_call] : dumped) {
      addresses.push_back(address);
      if (assembly.target.known() && !is_call)
        jump_targets[address.value()] = assembly.target.value();
    }
    const auto assembly_at = [&](ElfAddress address) {
      const auto line = std::ranges::lower_bound(dumped, address, {}, &ObjdumpLine::address);
      return line != dumped.end() && line->address == address
                 ? line->assembly
                 : disassemble(binary.file().machine(), binary.file().code_at(address), address);
    };
    for (const Instruction& instruction :
         decode_range(binary.file(), dumped.empty() ? symbol.range : ElfRange())) {
      addresses.push_back(instruction.address);
      const bool jumps =
          instruction.flow == Flow::kJump || instruction.flow == Flow::kConditionalJump;
      if (jumps && instruction.target.known() && !instruction.through_slot)
        jump_targets[instruction.address.value()] = instruction.target.value();
    }
    const auto key_of = [&](ElfAddress address) {
      return std::tuple(module, address.value(), kEmptyString, uint32_t{0});
    };
    for (auto site = function.sites.lower_bound(key_of(symbol.range.begin));
         site != function.sites.end() && site->first < key_of(symbol.range.end); ++site) {
      const Location& location = profile_.locations[site->second.location];
      addresses.emplace_back(std::get<uint64_t>(site->first));
      listed.is_own = listed.is_own || profile_.outer_function(location) == function.function;
    }
    std::array request = {ResolveRequest(&binary, std::move(addresses))};
    resolver_.resolve(request);

    const auto is_the_function = [&](const SourceFrame& frame) {
      return frame.function->name == profile_.name_of(function.function) ||
             frame.function->linkage_name == profile_.linkage_name_of(function.function);
    };
    std::span<const SourceFrame> last_frames;
    for (const Resolution& one : request[0].resolutions) {
      const auto site = function.sites.find(key_of(one.address));
      const bool has_costs = site != function.sites.end();
      const std::span<const SourceFrame> frames = context_.names.shown(one.frames);
      if (!listed.is_own && !has_costs && std::ranges::none_of(frames, is_the_function)) continue;
      ListedInstruction row{one.address.value(),
                            has_costs ? site->second.costs : InstructionCosts(),
                            with_target_name(assembly_at(one.address), binary, symbol)};
      if (has_costs) row.return_address = site->second.return_address;
      if (std::ranges::equal(frames, std::exchange(last_frames, frames), are_same_frame)) {
        if (!frames.empty()) {
          const ListedInstruction& last = listed.instructions.back();
          std::tie(row.line, row.inlined, row.call_lines) =
              std::tie(last.line, last.inlined, last.call_lines);
        }
      } else {
        name_frames(row, frames, module);
      }
      if (const auto jump = jump_targets.find(row.address); jump != jump_targets.end())
        row.jump_target = jump->second;
      for (const Probe& probe : binary.probes().in({one.address, one.address + 1}))
        row.probes.push_back(list_probe(probe, binary.probes(), module, symbol.range));
      listed.instructions.push_back(std::move(row));
    }
    return listed;
  }

  void name_frames(ListedInstruction& row, std::span<const SourceFrame> frames, ModuleId module) {
    for (const SourceFrame& frame : frames) {
      if (&frame != frames.data()) {
        std::string& name = short_names_[frame.function->name];
        if (name.empty()) name = short_name(frame.function->name);
        row.inlined.push_back(name);
        row.call_lines.push_back(row.line);
      }
      row.line = frame.file != nullptr
                     ? line_at(context_.names.path(*frame.file), frame.line, module)
                     : nullptr;
    }
  }

  const ListedLine* line_at(const std::string& path, uint32_t number, ModuleId module) {
    if (number == 0) return nullptr;
    const auto [entry, is_new] = lines_.try_emplace({path, number});
    if (is_new) entry->second = {path, number};
    if (is_new && context_.sources != nullptr) {
      const auto text = context_.sources->open(path, module).text.lines(number, number);
      if (!text.empty()) entry->second.text = text.front();
    }
    return &entry->second;
  }

  ListedProbe list_probe(const Probe& probe, const PseudoProbes& probes, ModuleId module,
                         ElfRange symbol) {
    ListedProbe listed{probe, std::string(probes[probe.site].function)};
    const std::vector<ProbeSiteId> path = probes.path_to(probe.site);
    for (size_t level = 1; level < path.size(); ++level)
      listed.calls.emplace_back(probes[path[level - 1]].function, probes[path[level]].call_index);
    if (instructions_) listed.count = count_of_block(module, probe, probes.in(symbol));
    return listed;
  }

  /// Optimizers copy blocks, so this is the sum over all of the probe's addresses in its symbol.
  Cost count_of_block(ModuleId module, const Probe& probe, std::span<const Probe> in_symbol) {
    if (executions_.empty()) {
      for (const SampleId sample : profile_.samples().ids()) {
        const StackId stack = profile_.samples()[sample].stack;
        const Location leaf =
            stack ? profile_.locations[profile_.stacks[stack].location] : Location();
        executions_[{leaf.module, leaf.shown_address()}] += profile_.cost(sample, instructions_);
      }
    }
    std::set<ElfAddress> copies;
    for (const Probe& copy : in_symbol) {
      if (copy.site == probe.site && copy.index == probe.index) copies.insert(copy.address);
    }
    Cost count = 0;
    for (const ElfAddress copy : copies) count += executions_[{module, copy.value()}];
    return count;
  }

  const ListingContext& context_;
  const Objdump& objdump_;
  const Profile& profile_;
  Resolver resolver_;
  EventId instructions_ = profile_.events().with_role(Role::kInstructions);
  std::map<std::pair<std::string, uint32_t>, ListedLine> lines_;
  absl::flat_hash_map<std::string, std::string> short_names_;
  absl::flat_hash_map<std::pair<ModuleId, uint64_t>, Cost> executions_;
};

}  // namespace

std::string describe(const BuildFlags& flags) {
  if (flags.source.empty()) return "build flags not recorded";
  return fmt::format("{}{}{} (from {})", flags.compiler, flags.compiler.empty() ? "" : " ",
                     flags.optimization.empty() ? "at an unrecorded level" : flags.optimization,
                     flags.source);
}

void for_each_listing(const ListingContext& context, std::span<const FunctionId> functions,
                      const std::function<void(const Listing&)>& visit) {
  if (functions.empty()) return;
  Objdump objdump;
  std::vector<FunctionSites> all = sites_of_functions(context, functions, objdump);
  bool has_returns = false;
  for (const FunctionSites& function : all) {
    for (const auto& [key, site] : function.sites) {
      const CodeAround code(context, context.profile.locations[site.location]);
      if (code.symbol == nullptr || !needs_objdump(code.binary->file().machine())) continue;
      objdump.request(*code.binary, code.symbol->range);
      has_returns = has_returns || site.costs.in_callees != 0;
    }
  }
  objdump.run(context.diagnostics);
  // The cost of callees can now move from the return addresses to the calls.
  if (has_returns) all = sites_of_functions(context, functions, objdump);

  ListingMaker maker(context, objdump);
  for (const FunctionSites& sites : all) {
    if (!sites.sites.empty()) visit(maker.list(sites));
  }
}

IdVector<FunctionId, Cost> self_costs_by_function(const Profile& profile, EventId event) {
  IdVector<FunctionId, Cost> costs(profile.functions.size());
  for (const SampleId sample : profile.samples().ids()) {
    if (const StackId stack = profile.samples()[sample].stack) {
      costs[profile.innermost_function(profile.stacks[stack].location)] +=
          profile.cost(sample, event);
    }
  }
  return costs;
}

}  // namespace inlinegrind
