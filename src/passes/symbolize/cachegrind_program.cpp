// Cachegrind lists costs by source file, function and line, and says only what command it ran. A
// line is taken for that program's if the program has a function of that name with code on that
// line. A function into which headers were inlined is listed once for each file, and those pieces
// become one function again, in the file that declares it. Valgrind's xtree files, which
// list allocations, are alike but have calls too.

#include "passes/symbolize/cachegrind_program.h"

#include <array>

#include "base/text.h"
#include "passes/symbolize/host_expansion.h"
#include "passes/symbolize/symbol_matcher.h"

namespace inlinegrind {
namespace {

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
    if (location.naming == Naming::kHost && location.module == kUnknownModule &&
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

}  // namespace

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

  const HostExpansion expansion(profile, *binary, lines);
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

}  // namespace inlinegrind
