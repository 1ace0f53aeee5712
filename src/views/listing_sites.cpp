// Costs are first summed by location, and then handed to each listed function among that location's
// frames.
#include "views/listing_sites.h"

#include <algorithm>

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

}  // namespace

CodeAround::CodeAround(const ListingContext& context, const Location& location) {
  if (location.address.known()) binary = context.binaries.get(context.profile, location.module);
  if (binary == nullptr || !binary->file().has_code()) return;
  const bool follows_call = location.is_return && needs_objdump(binary->file().machine());
  const auto aliases = binary->symbols().at(location.address - (follows_call ? 1 : 0));
  if (!aliases.empty()) symbol = aliases.data();
}

std::vector<FunctionSites> find_sites(const ListingContext& context,
                                      std::span<const FunctionId> functions, Objdump& objdump) {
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
  return all;
}

}  // namespace inlinegrind
