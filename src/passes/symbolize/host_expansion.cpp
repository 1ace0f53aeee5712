// Valgrind names only the function that holds the code, the host, but gives the line of the
// innermost inlined function. This puts the inlined functions back. A location with an address gets
// the binary's frames for it. For one with only a line, all the host's instructions are resolved,
// and it gets the frames that those on its line have in common, which are right whichever of them
// ran. Costs only move from a host to functions inside it, so no total changes. Nothing in the file
// identifies the build, so the binary is used only if its names and lines agree with the file's.

#include "passes/symbolize/host_expansion.h"

#include <algorithm>

#include "base/text.h"
#include "base/wording.h"
#include "binary/elf/instructions.h"

namespace inlinegrind {
namespace {

// A binary is another build if more than one in so many names, or lines, differ.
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

HostExpansion::HostExpansion(const Profile& profile, Binary& binary,
                             std::span<const LocationId> locations)
    : profile_(profile) {
  const SymbolTable& symbols = binary.symbols();
  SymbolMatcher matcher(symbols);
  absl::flat_hash_map<FunctionId, std::string> names;
  // What holds for one location mostly holds for the next.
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

HostExpansion::Candidates HostExpansion::candidates(const Location& location,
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

const std::string* HostExpansion::home_of(const Location& location,
                                          const ResolveRequest& resolved) const {
  const std::string* home = nullptr;
  for (const Resolution* one : candidates(location, resolved)) {
    const SourceFrame& host = one->frames.front();
    const std::string* file = host.function->file != nullptr ? host.function->file : host.file;
    if (file == nullptr || (home != nullptr && *home != *file)) return nullptr;
    home = file;
  }
  return home;
}

std::string HostExpansion::contradiction(const ResolveRequest& resolved) const {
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
    // Under --no-inline we give the host's line, where Valgrind gives the innermost.
    const bool fits = !found.empty() && (found.front()->frames.back().line == frame.line ||
                                         found.front()->frames.front().line == frame.line);
    moved += fits ? 0 : 1;
  }
  return moved * kLinesPerMismatch > compared
             ? fmt::format("{} of the source lines differ", percent(moved, compared))
             : "";
}

std::vector<HostExpansion::Expanded> HostExpansion::expand(const ResolveRequest& resolved,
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
