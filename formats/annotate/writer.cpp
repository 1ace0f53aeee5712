#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>
#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/elf/disassembly.h"
#include "binary/elf/instructions.h"
#include "binary/symbols/pseudo_probes.h"
#include "formats/annotate/annotate.h"
#include "model/profile.h"
#include "names/names.h"
#include "passes/filters/name_pattern.h"
#include "views/instruction_costs.h"
#include "views/source_files.h"

namespace inlinegrind {
namespace {

/// Describes pseudo probes, with their blocks' counts where instructions were counted.
class ProbeLines {
 public:
  explicit ProbeLines(const Profile& profile)
      : profile_(profile), instructions_(profile.events().with_role(Role::kInstructions)) {}

  /// One line for each of `probes` at `address`, which lies in the function `host`.
  std::vector<std::string> at(ModuleId module, const PseudoProbes& probes, ElfRange host,
                              ElfAddress address);

 private:
  Cost count_of_block(ModuleId module, const Probe& probe, std::span<const Probe> in_host);

  const Profile& profile_;
  EventId instructions_;
  absl::flat_hash_map<std::pair<ModuleId, uint64_t>, Cost> executions_;
};

std::vector<std::string> ProbeLines::at(ModuleId module, const PseudoProbes& probes, ElfRange host,
                                        ElfAddress address) {
  constexpr std::array kKinds = {"block", "indirect call", "call"};
  std::vector<std::string> lines;
  for (const Probe& probe : probes.in({address, address + 1})) {
    std::string text = fmt::format("probe {}:{} {}", probes[probe.site].function, probe.index,
                                   kKinds.at(static_cast<size_t>(probe.kind)));
    const std::vector<ProbeSiteId> path = probes.path_to(probe.site);
    for (size_t level = 1; level < path.size(); ++level) {
      text += fmt::format(" {} {}:{}", level == 1 ? "in" : "@", probes[path[level - 1]].function,
                          probes[path[level]].call_index);
    }
    if (instructions_)
      text += fmt::format(" count {}", count_of_block(module, probe, probes.in(host)));
    lines.push_back(std::move(text));
  }
  return lines;
}

/// The sum over the probe's addresses, since optimizers copy blocks.
Cost ProbeLines::count_of_block(ModuleId module, const Probe& probe,
                                std::span<const Probe> in_host) {
  if (executions_.empty()) {
    for (const SampleId sample : profile_.samples().ids()) {
      const StackId stack = profile_.samples()[sample].stack;
      const Location leaf =
          stack ? profile_.locations[profile_.stacks[stack].location] : Location();
      executions_[{leaf.module, leaf.shown_address()}] += profile_.cost(sample, instructions_);
    }
  }
  std::set<ElfAddress> copies;
  for (const Probe& copy : in_host) {
    if (copy.site == probe.site && copy.index == probe.index) copies.insert(copy.address);
  }
  Cost count = 0;
  for (const ElfAddress copy : copies) count += executions_[{module, copy.value()}];
  return count;
}

constexpr size_t kHottestListed = 5;

using Place = ListedFunction::Place;

std::string describe(const BuildFlags& flags) {
  if (flags.source.empty()) return "build flags not recorded";
  return fmt::format("{}{}{} (from {})", flags.compiler, flags.compiler.empty() ? "" : " ",
                     flags.optimization.empty() ? "at an unrecorded level" : flags.optimization,
                     flags.source);
}

class Annotator {
 public:
  Annotator(const WriteContext& context, const std::optional<NamePattern>& pattern, Output& output)
      : context_(context),
        profile_(context.profile),
        pattern_(pattern),
        output_(output),
        event_(context.measure().after),
        resolver_(context.pool, context.names.inline_source) {}

  void write() {
    for (const ListedFunction& function : list_functions(profile_, event_, chosen_functions())) {
      if (function.places.empty()) continue;
      if (std::exchange(wrote_any_, true)) output_.write("\n");
      write_function(function);
    }
    if (!wrote_any_) {
      throw Error("{}", pattern_ ? "--function matches no function of the profile"
                                 : "no function has a cost to list");
    }
    sources_.report(context_.diagnostics);
  }

 private:
  /// One symbol's code that holds some of the function.
  struct Host {
    ModuleId module;
    Binary* binary;
    const Symbol* symbol;
  };

  std::vector<FunctionId> chosen_functions() const {
    const IdVector<FunctionId, Cost> costs = own_costs(profile_, event_);
    std::vector<FunctionId> chosen;
    for (const FunctionId id : costs.ids()) {
      if (pattern_ ? pattern_->matches(context_.spellings, id) : costs[id] != 0)
        chosen.push_back(id);
    }
    std::stable_sort(chosen.begin(), chosen.end(),
                     [&](FunctionId left, FunctionId right) { return costs[left] > costs[right]; });
    if (!pattern_) chosen.resize(std::min(chosen.size(), kHottestListed));
    return chosen;
  }

  void write_function(const ListedFunction& listed) {
    std::vector<Host> hosts;
    std::vector<const Place*> unhosted;
    for (const auto& [key, place] : listed.places) {
      const Location& location = profile_.locations[place.location];
      Binary* binary =
          location.address.known() ? context_.binaries.get(profile_, location.module) : nullptr;
      const std::span<const Symbol> aliases =
          binary != nullptr ? binary->symbols().at(location.address) : std::span<const Symbol>();
      if (aliases.empty() || !binary->file().has_code() || !can_decode(binary->file().machine())) {
        unhosted.push_back(&place);
      } else if (hosts.empty() || hosts.back().symbol != aliases.data()) {
        hosts.push_back({location.module, binary, aliases.data()});
      }
    }
    const Function& function = profile_.functions[listed.function];
    const std::string_view file = profile_.strings[function.file];
    const auto flags_in = [&](const Host& host) {
      return describe(host.binary->build_flags(host.symbol->range.begin, file));
    };
    output_.print("{}\n",
                  printable(fmt::format(
                      "== {}: {} {} self ({}), {} with what is inlined into it; {}",
                      demangled(profile_.name_of(listed.function)), with_commas(listed.own),
                      profile_.events()[event_].name, percent(listed.own, profile_.total(event_)),
                      percent(listed.self, profile_.total(event_)),
                      hosts.empty() ? "no machine code at hand" : flags_in(hosts[0]))));
    if (!file.empty()) {
      output_.print("   {}{}\n", printable(file),
                    function.line != 0 ? fmt::format(":{}", function.line) : "");
    }
    output_.print("{:>14} {:>14}  address\n", "self", "in callees");
    for (const Host& host : hosts) {
      output_.print("{}\n",
                    printable(fmt::format(
                        "-- in {} ({}){}", demangle(host.symbol->name),
                        base_name(profile_.modules()[host.module].path),
                        flags_in(host) != flags_in(hosts[0]) ? "; " + flags_in(host) : "")));
      write_host(listed, host);
    }
    last_line_ = {};
    last_inlined_.clear();
    for (const Place* place : unhosted) {
      const Location& location = profile_.locations[place->location];
      const Frame& frame = profile_.frames[location.frame];
      write_source(std::string(profile_.strings[frame.file]), frame.line, location.module);
      write_row(
          *place, profile_.locations[place->location].shown_address(), "",
          frame.function == listed.function ? "" : short_name(profile_.name_of(frame.function)));
    }
  }

  void write_host(const ListedFunction& listed, const Host& host) {
    const ElfFile& file = host.binary->file();
    std::vector<ElfAddress> addresses;
    for (const Instruction& instruction : decode_range(file, host.symbol->range))
      addresses.push_back(instruction.address);
    const auto place_key = [&](ElfAddress address) {
      return std::tuple(host.module, address.value(), kEmptyString, uint32_t{0});
    };
    bool is_host = false;
    for (auto place = listed.places.lower_bound(place_key(host.symbol->range.begin));
         place != listed.places.end() && place->first < place_key(host.symbol->range.end);
         ++place) {
      const Location& location = profile_.locations[place->second.location];
      addresses.push_back(location.address);
      is_host = is_host || profile_.outer_function(location) == listed.function;
    }
    std::array request = {ResolveRequest(host.binary, std::move(addresses))};
    resolver_.resolve(request);

    last_line_ = {};
    last_inlined_.clear();
    for (const Resolution& one : request[0].resolutions) {
      const auto place = listed.places.find(place_key(one.address));
      const std::span<const SourceFrame> frames = context_.names.shown(one.frames);
      const bool belongs =
          is_host || place != listed.places.end() ||
          std::any_of(frames.begin(), frames.end(), [&](const SourceFrame& frame) {
            return frame.function->name == profile_.name_of(listed.function) ||
                   frame.function->linkage_name == profile_.linkage_name_of(listed.function);
          });
      if (!belongs) continue;
      if (!frames.empty() && frames.back().file != nullptr) {
        write_source(context_.names.path(*frames.back().file), frames.back().line, host.module);
      }
      for (const std::string& probe :
           probes_.at(host.module, host.binary->probes(), host.symbol->range, one.address))
        output_.print("{:31}{}\n", "", printable(probe));
      std::string context;
      for (const SourceFrame& frame : frames.subspan(frames.empty() ? 0 : 1))
        context += (context.empty() ? "" : " > ") + short_name(frame.function->name);
      write_row(place != listed.places.end() ? place->second : Place(), one.address.value(),
                assembly_at(*host.binary, *host.symbol, one.address), context);
    }
  }

  static std::string assembly_at(Binary& binary, const Symbol& host, ElfAddress address) {
    const Assembly assembly =
        disassemble(binary.file().machine(), binary.file().code_at(address), address);
    const std::span<const Symbol> target =
        assembly.target.known() ? binary.symbols().at(assembly.target) : std::span<const Symbol>();
    if (target.empty() || (target.data() == &host && assembly.target != host.range.begin))
      return assembly.text;
    return fmt::format("{} <{}>", assembly.text, short_name(demangle(target[0].name)));
  }

  void write_source(const std::string& path, uint32_t line, ModuleId module) {
    if (line == 0 || std::exchange(last_line_, {path, line}) == std::pair(path, line)) return;
    const std::vector<std::string> text = sources_.open(path, module).text.lines(line, line);
    output_.print("{}\n", trim_right(fmt::format("{:31}{}:{}  {}", "", printable(base_name(path)),
                                                 line, text.empty() ? "" : trim(text.front()))));
  }

  void write_row(const Place& place, uint64_t address, std::string_view assembly,
                 std::string_view inlined) {
    const auto figure = [](Cost cost) { return cost != 0 ? with_commas(cost) : ""; };
    std::string text =
        fmt::format("{:>14} {:>14}  {:>10}  {:<40}", figure(place.self), figure(place.in_callees),
                    address != 0 ? fmt::format("{:#x}", address) : "", assembly);
    if (place.executions != 0 && event_ != profile_.events().with_role(Role::kInstructions))
      text += fmt::format(" ran {}", place.executions);
    if (place.jumps.executed != 0)
      text += fmt::format(" taken {}/{}", place.jumps.taken, place.jumps.executed);
    // "[]" is the way back to the function's own code.
    if (std::exchange(last_inlined_, inlined) != inlined) text += fmt::format(" [{}]", inlined);
    output_.print("{}\n", printable(trim_right(text)));
  }

  const WriteContext& context_;
  const Profile& profile_;
  const std::optional<NamePattern>& pattern_;
  Output& output_;
  EventId event_;
  Resolver resolver_;
  SourceFiles sources_{profile_, context_.binaries, context_.names, context_.own_directories};
  ProbeLines probes_{profile_};
  std::pair<std::string, uint32_t> last_line_;
  std::string last_inlined_;
  bool wrote_any_ = false;
};

}  // namespace

Writer configure_annotation(const OptionValues& options) {
  return {[pattern = pattern_of(options, option::kFunction)](const WriteContext& context,
                                                             Output& output) {
            Annotator(context, pattern, output).write();
          },
          {.stacks = false}};
}

}  // namespace inlinegrind
