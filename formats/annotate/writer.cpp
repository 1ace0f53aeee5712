// Prints the listings of views/listing.h: a heading for each function, and a row for each
// instruction, with a source line wherever that changes.
#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/annotate/annotate.h"
#include "passes/filters/name_pattern.h"
#include "views/listing.h"

namespace inlinegrind {
namespace {

constexpr size_t kHottestListed = 5;

std::string describe_probe(const ListedProbe& listed) {
  constexpr std::array kKinds = {"block", "indirect call", "call"};
  std::string text = fmt::format("probe {}:{} {}", listed.function, listed.probe.index,
                                 kKinds.at(static_cast<size_t>(listed.probe.kind)));
  std::string_view joint = "in";
  for (const auto& [caller, index] : listed.calls)
    text += fmt::format(" {} {}:{}", std::exchange(joint, "@"), caller, index);
  return listed.count ? fmt::format("{} count {}", text, *listed.count) : text;
}

void write_instructions(std::span<const ListedInstruction> rows, bool shows_executions,
                        Output& output) {
  const auto figure = [](Cost cost) { return cost != 0 ? with_commas(cost) : ""; };
  const ListedLine* last_line = nullptr;
  std::string last_inlined;
  for (const ListedInstruction& row : rows) {
    if (row.line != nullptr && std::exchange(last_line, row.line) != row.line) {
      output.print(
          "{}\n", trim_right(fmt::format("{:31}{}:{}  {}", "", printable(base_name(row.line->path)),
                                         row.line->number, trim(row.line->text))));
    }
    for (const ListedProbe& probe : row.probes)
      output.print("{:31}{}\n", "", printable(describe_probe(probe)));
    const InstructionCosts& costs = row.costs;
    std::string text =
        fmt::format("{:>14} {:>14}  {:>10}  {:<40}", figure(costs.self), figure(costs.in_callees),
                    row.address != 0 ? fmt::format("{:#x}", row.address) : "", row.assembly);
    if (costs.executions != 0 && shows_executions) text += fmt::format(" ran {}", costs.executions);
    if (costs.jumps.executed != 0)
      text += fmt::format(" taken {}/{}", costs.jumps.taken, costs.jumps.executed);
    std::string inlined;
    for (const std::string& name : row.inlined) inlined += (inlined.empty() ? "" : " > ") + name;
    // "[]" marks the return to code that is not inlined.
    if (std::exchange(last_inlined, inlined) != inlined) text += fmt::format(" [{}]", inlined);
    output.print("{}\n", printable(trim_right(text)));
  }
}

void write_listing(const Listing& listing, const Profile& profile, EventId event, Output& output) {
  const std::string flags = listing.symbols.empty() ? "no machine code at hand"
                                                    : describe(listing.symbols[0].build_flags);
  output.print("{}\n",
               printable(fmt::format("== {}: {} {} self ({}), {} with what is inlined into it; {}",
                                     demangled(profile.name_of(listing.function)),
                                     with_commas(listing.self), profile.events()[event].name,
                                     percent(listing.self, profile.total(event)),
                                     percent(listing.with_inlined, profile.total(event)), flags)));
  const Function& function = profile.functions[listing.function];
  if (const std::string_view file = profile.strings[function.file]; !file.empty()) {
    output.print("   {}{}\n", printable(file),
                 function.line != 0 ? fmt::format(":{}", function.line) : "");
  }
  output.print("{:>14} {:>14}  address\n", "self", "in callees");
  const bool shows_executions = event != profile.events().with_role(Role::kInstructions);
  for (const ListedSymbol& symbol : listing.symbols) {
    const std::string own_flags = describe(symbol.build_flags);
    output.print("{}\n", printable(fmt::format("-- in {} ({}){}", symbol.name,
                                               base_name(profile.modules()[symbol.module].path),
                                               own_flags != flags ? "; " + own_flags : "")));
    write_instructions(symbol.instructions, shows_executions, output);
  }
  write_instructions(listing.without_code, shows_executions, output);
}

void write_annotation(const WriteContext& context, const std::optional<NamePattern>& pattern,
                      Output& output) {
  const Profile& profile = context.profile;
  const EventId event = context.measure().after;
  const IdVector<FunctionId, Cost> costs = self_costs_by_function(profile, event);
  std::vector<FunctionId> chosen;
  for (const FunctionId id : costs.ids()) {
    if (pattern ? pattern->matches(context.spellings, id) : costs[id] != 0) chosen.push_back(id);
  }
  std::ranges::stable_sort(chosen, std::greater(), [&](FunctionId id) { return costs[id]; });
  if (!pattern) chosen.resize(std::min(chosen.size(), kHottestListed));

  SourceFiles sources(profile, context.binaries, context.names, context.own_directories);
  bool wrote_any = false;
  for_each_listing({profile, event, context.binaries, context.pool, context.diagnostics,
                    context.names, &sources},
                   chosen, [&](const Listing& listing) {
                     if (std::exchange(wrote_any, true)) output.write("\n");
                     write_listing(listing, profile, event, output);
                   });
  if (!wrote_any) {
    throw Error("{}", pattern ? "--function matches no function of the profile"
                              : "no function has a cost to list");
  }
  sources.report(context.diagnostics);
}

}  // namespace

Writer configure_annotation(const OptionValues& options) {
  return {[pattern = pattern_of(options, option::kFunction)](const WriteContext& context,
                                                             Output& output) {
            write_annotation(context, pattern, output);
          },
          {.stacks = false}};
}

}  // namespace inlinegrind
