// A function is listed by its own symbols, whole, with all that is inlined into them. The functions
// with the most cost in those symbols come first. The user's own also rank by what they call.
#include "formats/html/machine_code.h"

#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

constexpr double kLeastListedShare = 0.0025;
/// What the cost of a function's callees counts for, beside its own.
constexpr double kWeightOfCallees = 0.1;
constexpr size_t kMostListedFunctions = 100;
/// They take about 2 MB before compression.
constexpr size_t kMostInstructions = 50'000;

std::vector<FunctionId> hottest_outer_functions(const Profile& profile, EventId event,
                                                const FunctionTotals& totals, const OwnCode& own) {
  IdVector<FunctionId, double> ranks(profile.functions.size());
  double whole = 0;
  for (const SampleId sample : profile.samples().ids()) {
    const double cost = std::abs(static_cast<double>(profile.cost(sample, event)));
    whole += cost;
    if (const StackId stack = profile.samples()[sample].stack)
      ranks[profile.outer_function(profile.stacks[stack].location)] += cost;
  }
  std::vector<FunctionId> hottest;
  for (const FunctionId id : ranks.ids()) {
    if (own.functions[id] && totals[id].has_own_frame)
      ranks[id] += kWeightOfCallees * std::abs(static_cast<double>(totals[id].inclusive));
    if (ranks[id] > kLeastListedShare * whole) hottest.push_back(id);
  }
  std::ranges::stable_sort(hottest, std::greater(), [&](FunctionId id) { return ranks[id]; });
  hottest.resize(std::min(hottest.size(), kMostListedFunctions));
  return hottest;
}

}  // namespace

MachineCode::MachineCode(const WriteContext& context, const FunctionTotals& totals,
                         const OwnCode& own) {
  const Profile& profile = context.profile;
  const EventId event = context.measure().after;
  if (std::ranges::none_of(profile.locations,
                           [](const Location& one) { return one.address.known(); }))
    return;
  for_each_listing({profile, event, context.binaries, context.pool, context.diagnostics,
                    context.names, nullptr, /*lists_inlined_copies=*/false},
                   hottest_outer_functions(profile, event, totals, own),
                   [&](const Listing& listing) {
                     for (const ListedSymbol& symbol : listing.symbols)
                       add(profile, listing.function, symbol);
                   });
  if (at_address_.empty()) return;
  for (const Location& location : profile.locations) {
    const auto key =
        std::tuple(profile.outer_function(location), location.module, location.shown_address());
    if (const auto call = at_return_address_.find(key);
        location.is_return && call != at_return_address_.end()) {
      at_location_.push(call->second);
      continue;
    }
    const auto found = at_address_.find(key);
    const bool is_listed = location.address.known() && found != at_address_.end();
    at_location_.push(is_listed ? found->second : InstructionNumber());
  }
}

void MachineCode::add(const Profile& profile, FunctionId function, const ListedSymbol& symbol) {
  const std::vector<ListedInstruction>& listed = symbol.instructions;
  if (listed.empty() || rows_.size() + listed.size() > kMostInstructions) return;
  const size_t first = rows_.size();
  const std::string module(base_name(profile.modules()[symbol.module].path));
  modules_.insert(module);
  symbols_.push_back(json_object({{"name", short_name(symbol.name)},
                                  {"module", module},
                                  {"flags", describe(symbol.build_flags)},
                                  {"address", fmt::format("{:#x}", listed.front().address)},
                                  {"first", first},
                                  {"end", first + listed.size()}}));
  const ListedInstruction* last = nullptr;
  ChainId chain;
  for (const ListedInstruction& instruction : listed) {
    if (last == nullptr || last->line != instruction.line ||
        last->call_lines != instruction.call_lines || last->inlined != instruction.inlined)
      chain = chain_of(instruction);
    last = &instruction;
    Row row{instruction.address - listed.front().address, instruction.assembly, chain};
    const auto target =
        std::ranges::lower_bound(listed, instruction.jump_target, {}, &ListedInstruction::address);
    if (target != listed.end() && target->address == instruction.jump_target)
      row.target = InstructionNumber(first + static_cast<size_t>(target - listed.begin()));
    if (const JumpCounts jumps = instruction.costs.jumps; jumps.executed != 0) {
      row.remark =
          fmt::format("taken {} of {}", with_commas(jumps.taken), with_commas(jumps.executed));
    }
    const InstructionNumber number = rows_.push(std::move(row));
    at_address_[{function, symbol.module, instruction.address}] = number;
    if (instruction.return_address != 0)
      at_return_address_[{function, symbol.module, instruction.return_address}] = number;
  }
}

MachineCode::ChainId MachineCode::chain_of(const ListedInstruction& instruction) {
  ChainId chain;
  for (size_t depth = 0; depth <= instruction.inlined.size(); ++depth) {
    const ListedLine* line =
        depth < instruction.call_lines.size() ? instruction.call_lines[depth] : instruction.line;
    chain = links_.intern({chain, depth > 0 ? instruction.inlined[depth - 1] : "",
                           line != nullptr ? line->path : "", line != nullptr ? line->number : 0});
  }
  return chain;
}

Json MachineCode::json(
    const std::function<int64_t(const std::string&, uint32_t)>& number_of_line) const {
  const auto line_of = [&](const Link& link) {
    return link.line != 0 ? number_of_line(link.path, link.line) : -1;
  };
  const auto label_of = [](const Link& link) {
    const std::vector<std::string> shorter = shorter_names(link.name);
    return shorter.empty() ? link.name : shorter.back();
  };
  return json_object({
      {"symbols", json_list(symbols_)},
      {"instructions", json_object({{"offset", json_list(rows_, &Row::offset)},
                                    {"text", json_list(rows_, &Row::assembly)},
                                    {"chain", json_list(rows_, &Row::chain)},
                                    {"target", json_list(rows_, &Row::target)},
                                    {"remark", json_list(rows_, &Row::remark)}})},
      {"chains", json_object({{"outer", json_list(links_, &Link::outer)},
                              {"name", json_list(links_, &Link::name)},
                              {"label", json_list(links_, label_of)},
                              {"line", json_list(links_, line_of)}})},
  });
}

}  // namespace inlinegrind
