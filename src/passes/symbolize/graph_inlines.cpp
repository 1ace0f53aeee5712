// Puts inlined functions back into a call graph. Valgrind names only the outer function, but gives
// the line of the innermost inlined function. A location with an address gets the binary's frames
// for it. For one with only a line, all the outer function's instructions are resolved, and it gets
// the frames that those on its line have in common, which are right whichever of them ran. Costs
// only move from an outer function to functions inlined into it, so no total changes. Nothing in
// the file identifies the build, so the binary is used only if its names and lines agree with the
// file's.
#include "passes/symbolize/graph_inlines.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/elf/instructions.h"

namespace inlinegrind {
namespace {

// Cachegrind lists costs by source file, function and line, and says only what command it ran. A
// line is taken for that program's if the program has a function of that name with code on that
// line. A function into which headers were inlined is listed once for each file, and those pieces
// become one function again, in the file that declares it. Valgrind's xtree files, which
// list allocations, are alike but have calls too.

/// An xtree has calls, but does not count them.
bool is_xtree(const Profile& profile) {
  for (const ArcId arc : profile.arcs().ids()) {
    if (profile.call_count(arc) != 0) return false;
  }
  return !profile.arcs().empty();
}

/// The lines that have neither a binary nor an address.
std::vector<LocationId> lines_without_module(const Profile& profile) {
  std::vector<LocationId> lines;
  for (const LocationId id : profile.locations.ids()) {
    const Location& location = profile.locations[id];
    if (location.naming == Naming::kGraphNode && location.module == kUnknownModule &&
        !location.address.known() && profile.frames[location.frame].line != 0) {
      lines.push_back(id);
    }
  }
  return lines;
}

void keep_those_named_in(Binary& binary, const Profile& profile, std::vector<LocationId>& lines) {
  SymbolMatcher matcher(binary.symbols());
  absl::flat_hash_map<FunctionId, bool> is_named;
  std::erase_if(lines, [&](LocationId id) {
    const FunctionId function = profile.innermost_function(id);
    const auto [known, inserted] = is_named.try_emplace(function);
    if (inserted)
      known->second = !matcher.named(comparable_name(profile.name_of(function))).empty();
    return !known->second;
  });
}

void move_into(Profile& profile, LocationId id, ModuleId module, std::string_view home) {
  Location location = profile.locations[id];
  Frame frame = profile.frames[location.frame];
  Function function = profile.functions[frame.function];
  function.module = location.module = module;
  function.file = profile.strings.intern(home);
  frame.function = profile.add_function(function);
  location.frame = profile.frames.intern(frame);
  profile.locations.replace(id, location);
}

// A binary is another build if more than 1 name in 20, or 1 line in 5, differs.
constexpr size_t kNamesPerMismatch = 20;
constexpr Cost kLinesPerMismatch = 5;

bool is_real_name(std::string_view name) {
  return !name.starts_with("0x") && !name.starts_with("(below") && name != "???";
}

bool same_function(const SourceFrame& left, const SourceFrame& right) {
  return left.function->name == right.function->name && left.function->line == right.function->line;
}

/// The frames that all candidates share, with the lines that they share.
SourceFrames common_frames(std::span<const Resolution* const> candidates, bool& ambiguous) {
  SourceFrames common = candidates.front()->frames;
  for (const Resolution* candidate : candidates.subspan(1)) {
    const SourceFrames& frames = candidate->frames;
    size_t shared = 1;
    while (shared < std::min(common.size(), frames.size()) &&
           same_function(common[shared], frames[shared]))
      ++shared;
    ambiguous = ambiguous || shared < common.size() || shared < frames.size();
    common.resize(shared);
    for (size_t level = 0; level < shared; ++level) {
      if (common[level].line != frames[level].line) common[level] = {common[level].function};
    }
  }
  return common;
}

}  // namespace

FrameId FrameImporter::import(std::span<const SourceFrame> frames, FunctionId outer_function) {
  // Neighbouring addresses share most of their frames.
  const auto same = [](const SourceFrame& source, const std::pair<SourceFrame, FrameId>& old) {
    return source.function == old.first.function && source.file == old.first.file &&
           source.line == old.first.line;
  };
  if (std::exchange(last_outer_function_, outer_function) != outer_function) last_.clear();
  last_.erase(std::mismatch(frames.begin(), frames.end(), last_.begin(), last_.end(), same).second,
              last_.end());
  FrameId outer = last_.empty() ? FrameId() : last_.back().second;
  for (const SourceFrame& source : frames.subspan(last_.size())) {
    const bool is_outer = outer_function && !outer;
    Frame frame{is_outer ? outer_function : function_of(source), file_of(source.file), source.line,
                outer};
    // Valgrind spells paths in its own way, and two spellings would split the function.
    const StringId home = profile_.functions[frame.function].file;
    if (frame.file == kEmptyString || (is_outer && base_name(profile_.strings[frame.file]) ==
                                                       base_name(profile_.strings[home]))) {
      frame.file = home;
    }
    outer = profile_.frames.intern(frame);
    last_.emplace_back(source, outer);
  }
  return outer;
}

FunctionId FrameImporter::function_of(const SourceFrame& frame) {
  const SourceFunction* function = frame.function;
  FunctionId& id = functions_[function];
  if (!id) {
    // GCC says nothing of where a lambda is declared, but its code is in that file.
    const StringId file = file_of(function->file != nullptr ? function->file : frame.file);
    id = profile_.add_function(
        {module_, profile_.strings.intern(function->name), file, function->line},
        function->linkage_name);
  }
  return id;
}

StringId FrameImporter::file_of(const std::string* path) {
  if (path == nullptr) return kEmptyString;
  StringId& id = files_[path];
  if (!id) id = profile_.strings.intern(*path);
  return id;
}

void find_cachegrind_program(Profile& profile, BinaryStore& binaries, WorkerPool& pool,
                             InlineSource source, Diagnostics& diagnostics) {
  std::string_view command = profile.metadata.command;
  const std::string program(take_word(command));
  const bool is_cachegrind =
      profile.arcs().empty() && profile.events().with_role(Role::kInstructions);
  if (!is_cachegrind && !is_xtree(profile)) return;
  const std::string_view producer = is_cachegrind ? "Cachegrind" : "an xtree";
  std::vector<LocationId> lines = lines_without_module(profile);
  if (lines.empty() || program.empty() || !binaries.enabled()) return;
  const auto explain = [&](std::string_view why) {
    diagnostics.note("no inlined functions: {} names only its command, and {} {}", producer,
                     program, why);
  };

  const ModuleId module = profile.add_module({.path = program});
  Binary* binary = binaries.get(profile, module);
  if (binary == nullptr) return explain("is not at hand; give its directory with --debug-dir");
  pool.catch_up();
  keep_those_named_in(*binary, profile, lines);
  if (lines.empty() || binary->dwarf() == nullptr)
    return explain("has no debug information for these functions; build it with -g");

  const InlineExpansion expansion(profile, *binary, lines);
  Resolver resolver(pool, source);
  std::array resolved = {ResolveRequest(binary, expansion.addresses_needed())};
  resolver.resolve(resolved);
  if (const std::string reason = expansion.contradiction(resolved[0]); !reason.empty())
    return explain(fmt::format("is another build: {}", reason));
  absl::flat_hash_map<FrameId, const std::string*> homes;
  for (const LocationId id : lines) {
    const std::string* home = expansion.home_of(profile.locations[id], resolved[0]);
    if (home == nullptr) continue;
    homes[profile.locations[id].frame] = home;
    move_into(profile, id, module, *home);
  }
  // The target of an xtree's call is the line at which the callee goes on.
  for (const Transfer& call : profile.arcs()) {
    if (const auto home = homes.find(profile.locations[call.target].frame); home != homes.end())
      move_into(profile, call.target, module, *home->second);
  }
  diagnostics.note(
      "{} names only its command, so {} gains inlined functions and its libraries do not", producer,
      program);
}

InlineExpansion::InlineExpansion(const Profile& profile, Binary& binary,
                                 std::span<const LocationId> locations)
    : profile_(profile) {
  const SymbolTable& symbols = binary.symbols();
  SymbolMatcher matcher(symbols);
  absl::flat_hash_map<FunctionId, std::string> names;
  // These are kept between rounds, since the next location is mostly in the same symbol.
  std::span<const Symbol> aliases;
  FunctionId last_function;
  bool checkable = false;
  bool misnamed = false;
  for (const LocationId id : locations) {
    const Location& location = profile.locations[id];
    const FunctionId function = profile.frames[location.frame].function;
    const bool is_next_function = std::exchange(last_function, function) != function;
    // Our own files give build ids, and may have spelled their names in any style.
    if (is_next_function) {
      checkable = profile.modules()[location.module].build_id.empty() &&
                  is_real_name(profile.name_of(function));
    }
    const auto name = [&]() -> const std::string& {
      const auto [entry, first_seen] = names.try_emplace(function);
      if (first_seen) entry->second = comparable_name(profile.name_of(function));
      return entry->second;
    };

    if (location.address.known()) {
      const Symbol* previous = std::exchange(aliases, symbols.at(location.address, aliases)).data();
      if (is_next_function || aliases.empty() || aliases.data() != previous) {
        misnamed = checkable && (aliases.empty() ? !binary.file().is_code(location.address)
                                                 : !matcher.matches(aliases, name()));
      }
      named_ += checkable ? 1 : 0;
      misnamed_ += misnamed ? 1 : 0;
      if (misnamed) continue;
      needed_.push_back(location.address);
    } else if (const auto [code, inserted] = instructions_.try_emplace(function);
               inserted && checkable) {
      for (const Symbol* symbol : matcher.named(name())) {
        for (const Instruction& instruction : decode_range(binary.file(), symbol->range))
          code->second.push_back(instruction.address);
      }
      needed_.insert(needed_.end(), code->second.begin(), code->second.end());
    }
    locations_.push_back(id);
  }
}

InlineExpansion::Candidates InlineExpansion::candidates(const Location& location,
                                                        const ResolveRequest& resolved) const {
  const Frame& frame = profile_.frames[location.frame];
  if (location.address.known()) {
    const Resolution& one = resolved.at(location.address);
    return one.frames.empty() ? Candidates() : Candidates{&one};
  }
  if (by_line_.empty()) {
    for (const auto& [function, addresses] : instructions_) {
      for (const ElfAddress address : addresses) {
        const Resolution& one = resolved.at(address);
        if (!one.frames.empty() && one.frames.back().file != nullptr)
          by_line_[{function, one.frames.back().line}].push_back(&one);
      }
    }
  }
  Candidates found;
  if (const auto on_line = by_line_.find({frame.function, frame.line}); on_line != by_line_.end()) {
    std::copy_if(on_line->second.begin(), on_line->second.end(), std::back_inserter(found),
                 [&](const Resolution* one) {
                   return base_name(*one->frames.back().file) ==
                          base_name(profile_.strings[frame.file]);
                 });
  }
  return found;
}

const std::string* InlineExpansion::home_of(const Location& location,
                                            const ResolveRequest& resolved) const {
  const std::string* home = nullptr;
  for (const Resolution* one : candidates(location, resolved)) {
    const SourceFrame& outer = one->frames.front();
    const std::string* file = outer.function->file != nullptr ? outer.function->file : outer.file;
    if (file == nullptr || (home != nullptr && *home != *file)) return nullptr;
    home = file;
  }
  return home;
}

std::string InlineExpansion::contradiction(const ResolveRequest& resolved) const {
  // Valgrind keeps a function's name across a jump into another, so a few names always differ.
  if (misnamed_ * kNamesPerMismatch > named_) {
    return fmt::format("{} of the addresses are in other functions",
                       percent(static_cast<Cost>(misnamed_), static_cast<Cost>(named_)));
  }
  const bool has_lines = std::any_of(
      resolved.resolutions.begin(), resolved.resolutions.end(),
      [](const Resolution& one) { return !one.frames.empty() && one.frames.back().line != 0; });
  Cost compared = 0;
  Cost moved = 0;
  constexpr size_t kMostCompared = 4096;
  for (size_t index = 0; index < locations_.size();
       index += 1 + locations_.size() / kMostCompared) {
    const Location& location = profile_.locations[locations_[index]];
    const Frame& frame = profile_.frames[location.frame];
    if (!has_lines || frame.line == 0 || !is_real_name(profile_.name_of(frame.function))) continue;
    const Candidates found = candidates(location, resolved);
    ++compared;
    // With --no-inline we write the outer function's line, where Valgrind writes the innermost.
    const bool fits = !found.empty() && (found.front()->frames.back().line == frame.line ||
                                         found.front()->frames.front().line == frame.line);
    moved += fits ? 0 : 1;
  }
  return moved * kLinesPerMismatch > compared
             ? fmt::format("{} of the source lines differ", percent(moved, compared))
             : "";
}

std::vector<InlineExpansion::Expanded> InlineExpansion::expand(const ResolveRequest& resolved,
                                                               Profile& profile,
                                                               FrameImporter& importer) const {
  std::vector<Expanded> results;
  results.reserve(locations_.size());
  for (const LocationId id : locations_) {
    const Location& location = profile.locations[id];
    const Candidates found = candidates(location, resolved);
    if (found.empty()) continue;
    Expanded result{id, location.frame};
    const Frame recorded = profile.frames[location.frame];
    SourceFrames common;
    if (found.size() > 1) common = common_frames(found, result.ambiguous);
    const SourceFrames& frames = found.size() > 1 ? common : found[0]->frames;
    if (frames.size() > 1 || (recorded.line == 0 && frames[0].line != 0)) {
      result.frame = importer.import(frames, recorded.function);
    }
    results.push_back(result);
  }
  return results;
}

}  // namespace inlinegrind
