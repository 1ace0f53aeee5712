// The symbols around a function's sites are disassembled, and all their instructions are resolved,
// since the profile has frames only for the addresses that were sampled. Several functions are
// taken at a time, so that the threads can share out their symbols.
#include "views/listing.h"

#include <algorithm>
#include <set>

#include "binary/elf/disassembly.h"
#include "binary/elf/instructions.h"
#include "binary/resolver.h"
#include "views/listing_sites.h"

namespace inlinegrind {
namespace {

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

/// One symbol of one function, on its way to a ListedSymbol. Any thread may work on it.
class SymbolDraft {
 public:
  SymbolDraft(const ListingContext& context, const Objdump& objdump, const FunctionSites& function,
              ModuleId module, const CodeAround& code)
      : context_(context),
        function_(function),
        binary_(*code.binary),
        symbol_(*code.symbol),
        dumped_(objdump.lines_in(binary_, symbol_.range)),
        listed_{module, demangle(symbol_.name)} {
    for (const auto& [key, site] : sites()) {
      const FunctionId outer = context.profile.outer_function(site.location);
      listed_.is_own = listed_.is_own || outer == function.function;
    }
  }

  Binary& binary() const { return binary_; }
  ElfRange range() const { return symbol_.range; }
  ListedSymbol& listed() { return listed_; }
  /// Those of each of the listed instructions.
  const std::vector<std::span<const SourceFrame>>& frames() const { return frames_; }

  /// Finds the instructions, and asks for the frames of each.
  ResolveRequest decode() {
    std::vector<ElfAddress> addresses;
    for (const auto& [address, assembly, is_call] : dumped_) {
      addresses.push_back(address);
      if (assembly.target.known() && !is_call) jump_targets_[address] = assembly.target;
    }
    for (const Instruction& instruction :
         decode_range(binary_.file(), dumped_.empty() ? symbol_.range : ElfRange())) {
      addresses.push_back(instruction.address);
      const bool jumps =
          instruction.flow == Flow::kJump || instruction.flow == Flow::kConditionalJump;
      if (jumps && instruction.target.known() && !instruction.through_slot)
        jump_targets_[instruction.address] = instruction.target;
    }
    for (const auto& [key, site] : sites()) addresses.emplace_back(std::get<uint64_t>(key));
    return {&binary_, std::move(addresses)};
  }

  /// Lists the instructions that belong to the function, with their costs and their text.
  void add_instructions(const ResolveRequest& answers) {
    const auto is_the_function = [&](const SourceFrame& frame) {
      return frame.function->name == context_.profile.name_of(function_.function) ||
             frame.function->linkage_name == context_.profile.linkage_name_of(function_.function);
    };
    if (listed_.is_own) listed_.instructions.reserve(answers.resolutions.size());
    for (const Resolution& one : answers.resolutions) {
      const auto site = function_.sites.find(key_of(one.address));
      const bool has_costs = site != function_.sites.end();
      const std::span<const SourceFrame> frames = context_.names.shown(one.frames);
      if (!listed_.is_own && !has_costs && std::ranges::none_of(frames, is_the_function)) continue;
      ListedInstruction row{one.address.value(),
                            has_costs ? site->second.costs : InstructionCosts(),
                            with_target_name(assembly_at(one.address), binary_, symbol_)};
      if (has_costs) row.return_address = site->second.return_address;
      if (const auto jump = jump_targets_.find(one.address); jump != jump_targets_.end())
        row.jump_target = jump->second.value();
      listed_.instructions.push_back(std::move(row));
      frames_.push_back(frames);
    }
  }

 private:
  FunctionSites::Key key_of(ElfAddress address) const {
    return {listed_.module, address.value(), kEmptyString, 0};
  }

  std::ranges::subrange<FunctionSites::Sites::const_iterator> sites() const {
    return {function_.sites.lower_bound(key_of(symbol_.range.begin)),
            function_.sites.lower_bound(key_of(symbol_.range.end))};
  }

  Assembly assembly_at(ElfAddress address) const {
    const auto line = std::ranges::lower_bound(dumped_, address, {}, &ObjdumpLine::address);
    return line != dumped_.end() && line->address == address
               ? line->assembly
               : disassemble(binary_.file().machine(), binary_.file().code_at(address), address);
  }

  const ListingContext& context_;
  const FunctionSites& function_;
  Binary& binary_;
  const Symbol& symbol_;
  std::span<const ObjdumpLine> dumped_;
  absl::flat_hash_map<ElfAddress, ElfAddress> jump_targets_;
  ListedSymbol listed_;
  std::vector<std::span<const SourceFrame>> frames_;
};

class ListingMaker {
 public:
  ListingMaker(const ListingContext& context, const Objdump& objdump,
               const std::function<void(const Listing&)>& visit)
      : context_(context),
        objdump_(objdump),
        visit_(visit),
        profile_(context.profile),
        resolver_(context.pool, context.names.inline_source) {}

  void add(const FunctionSites& function) {
    Waiting& waiting = waiting_.emplace_back(Waiting{&function});
    const Symbol* previous = nullptr;
    for (const auto& [key, site] : function.sites) {
      const Location& location = profile_.locations[site.location];
      const CodeAround code(context_, location);
      if (code.symbol == nullptr || (!can_decode(code.binary->file().machine()) &&
                                     objdump_.lines_in(*code.binary, code.symbol->range).empty())) {
        waiting.without_code.push_back(&site);
      } else if (std::exchange(previous, code.symbol) != code.symbol) {
        SymbolDraft draft(context_, objdump_, function, location.module, code);
        if (!draft.listed().is_own && !context_.lists_inlined_copies) continue;
        code_bytes_ += draft.range().end - draft.range().begin;
        drafts_.push_back(std::move(draft));
        ++waiting.symbols;
      }
    }
    // A listing takes about a hundred times the memory of its code.
    constexpr uint64_t kMostCodeBytes = 128 << 10;
    if (code_bytes_ >= kMostCodeBytes) flush();
  }

  void flush() {
    std::vector<ResolveRequest> requests(drafts_.size());
    context_.pool.for_each(drafts_.size(), [&](size_t index, size_t /*worker*/) {
      requests[index] = drafts_[index].decode();
    });
    resolver_.resolve(requests);
    context_.pool.for_each(drafts_.size(), [&](size_t index, size_t /*worker*/) {
      drafts_[index].add_instructions(requests[index]);
    });
    auto draft = drafts_.begin();
    for (const auto& [function, symbols, without_code] : waiting_) {
      Listing listing{function->function, function->self, function->with_inlined};
      for (size_t count = 0; count < symbols; ++count)
        listing.symbols.push_back(complete(*draft++, function->function));
      for (const FunctionSites::Site* site : without_code)
        listing.without_code.push_back(row_without_code(*site, function->function));
      visit_(listing);
    }
    waiting_.clear();
    drafts_.clear();
    code_bytes_ = 0;
  }

 private:
  struct Waiting {
    const FunctionSites* function = nullptr;
    /// How many of the drafts are its own.
    size_t symbols = 0;
    std::vector<const FunctionSites::Site*> without_code;
  };

  ListedInstruction row_without_code(const FunctionSites::Site& site, FunctionId function) {
    const Location& location = profile_.locations[site.location];
    const Frame& frame = profile_.frames[location.frame];
    ListedInstruction row{location.shown_address(), site.costs};
    row.line = line_at(std::string(profile_.strings[frame.file]), frame.line, location.module);
    if (frame.function != function)
      row.inlined.push_back(short_name(profile_.name_of(frame.function)));
    return row;
  }

  /// Adds what all symbols share: lines, names and the counts of probes.
  ListedSymbol complete(SymbolDraft& draft, FunctionId function) {
    ListedSymbol listed = std::move(draft.listed());
    listed.build_flags = draft.binary().build_flags(
        draft.range().begin, profile_.strings[profile_.functions[function].file]);
    const PseudoProbes& probes = draft.binary().probes();
    const std::vector<std::span<const SourceFrame>>& frames = draft.frames();
    for (size_t index = 0; index < frames.size(); ++index) {
      ListedInstruction& row = listed.instructions[index];
      if (index > 0 && std::ranges::equal(frames[index], frames[index - 1], are_same_frame)) {
        const ListedInstruction& last = listed.instructions[index - 1];
        std::tie(row.line, row.inlined, row.call_lines) =
            std::tie(last.line, last.inlined, last.call_lines);
      } else {
        name_frames(row, frames[index], listed.module);
      }
      const ElfAddress address(row.address);
      for (const Probe& probe : probes.in({address, address + 1}))
        row.probes.push_back(list_probe(probe, probes, listed.module, draft.range()));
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
  const std::function<void(const Listing&)>& visit_;
  const Profile& profile_;
  Resolver resolver_;
  std::vector<Waiting> waiting_;
  std::vector<SymbolDraft> drafts_;
  uint64_t code_bytes_ = 0;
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
  const std::vector<FunctionSites> all = find_sites(context, functions, objdump);
  ListingMaker maker(context, objdump, visit);
  for (const FunctionSites& sites : all) {
    if (!sites.sites.empty()) maker.add(sites);
  }
  maker.flush();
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
