// Addresses are resolved in two rounds. First they are grouped by DWARF unit, and the units of all
// binaries are shared among the threads, those with the most addresses first. Then, binary by
// binary, probes fill in what DWARF did not describe, and the symbols settle the outermost name. In
// each round an address belongs to one task, which alone writes its resolution, so there are no
// locks and the result does not depend on the number of threads.
#include "binary/resolver.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include "base/text/text.h"
#include "binary/elf/instructions.h"
#include "binary/function_namer.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

// With line tables only, clang and rustc record just "mix" for both fast::mix and slow::mix. Each
// has an entry of its own, but so has each unit's copy of one function, and each instance of a
// template. The lines of their code decide. Entries in different files are different functions.
// Entries whose lines overlap are one piece of source. Entries whose lines do not overlap are
// different functions if one unit has both; otherwise they may be two parts of one, and so they
// stay together and are marked.

/// The lines that were seen of one entry, or of several that are taken for one function.
struct Extent {
  std::string_view file;
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  std::set<uint64_t> units;
  /// Each thread has its own copy of an entry's function.
  std::vector<const SourceFunction*> functions;
  bool is_doubtful = false;
};

struct Verdict {
  const SourceFunction* function = nullptr;
  bool is_doubtful = false;
};

std::map<std::string_view, std::vector<Extent>> extents_by_name(
    std::span<const Resolution> resolutions) {
  std::map<std::string_view, std::vector<Extent>> by_name;
  absl::flat_hash_map<std::pair<std::string_view, uint64_t>, size_t> index;
  absl::flat_hash_map<const SourceFunction*, std::pair<std::vector<Extent>*, size_t>> known;
  for (const Resolution& one : resolutions) {
    for (const auto& [function, file, line] : one.frames) {
      if (function->quality != NameQuality::kBare || file == nullptr || line == 0) continue;
      auto& [extents, position] = known[function];
      if (extents == nullptr) {
        extents = &by_name[function->name];
        position =
            index.try_emplace({function->name, function->entry}, extents->size()).first->second;
        if (position == extents->size()) extents->push_back({*file, line, line, {function->unit}});
        (*extents)[position].functions.push_back(function);
      }
      Extent& extent = (*extents)[position];
      if (extent.file != *file) continue;
      extent.first_line = std::min(extent.first_line, line);
      extent.last_line = std::max(extent.last_line, line);
    }
  }
  return by_name;
}

bool share_a_unit(const Extent& left, const Extent& right) {
  return std::any_of(right.units.begin(), right.units.end(),
                     [&](uint64_t unit) { return left.units.contains(unit); });
}

/// Joins each extent to the one before it in its file if `belong_together` says so.
template <class Predicate>
std::vector<Extent> join_neighbours(std::vector<Extent> extents, Predicate belong_together) {
  std::vector<Extent> joined;
  for (Extent& next : extents) {
    if (joined.empty() || joined.back().file != next.file ||
        !belong_together(joined.back(), next)) {
      joined.push_back(std::move(next));
      continue;
    }
    Extent& last = joined.back();
    last.last_line = std::max(last.last_line, next.last_line);
    last.is_doubtful = last.is_doubtful || next.is_doubtful;
    last.units.merge(next.units);
    last.functions.insert(last.functions.end(), next.functions.begin(), next.functions.end());
  }
  return joined;
}

std::vector<Extent> functions_among(std::vector<Extent> extents, bool are_lambdas) {
  std::sort(extents.begin(), extents.end(), [](const Extent& left, const Extent& right) {
    return std::tie(left.file, left.first_line, left.last_line, left.units) <
           std::tie(right.file, right.first_line, right.last_line, right.units);
  });
  extents = join_neighbours(std::move(extents), [&](Extent& last, const Extent& next) {
    if (next.first_line > last.last_line) return false;
    // Lambdas can share a line, which other functions hardly do.
    last.is_doubtful = last.is_doubtful || (are_lambdas && share_a_unit(last, next));
    return true;
  });
  return join_neighbours(std::move(extents), [](Extent& last, const Extent& next) {
    if (share_a_unit(last, next)) return false;
    last.is_doubtful = true;
    return true;
  });
}

/// Gives different functions that have one bare name a name each: "mix [a.cpp:2]". Marks the
/// resolutions where that cannot be decided. All of `resolutions` belong to one binary, and the
/// renamed functions go into `arena`.
void separate_bare_namesakes(std::span<Resolution> resolutions, FunctionArena& arena) {
  absl::flat_hash_map<const SourceFunction*, Verdict> verdicts;
  for (auto& [name, entries] : extents_by_name(resolutions)) {
    if (entries.size() < 2) continue;
    const bool are_lambdas = name.ends_with("operator()") || name.starts_with("{closure");
    const std::vector<Extent> functions = functions_among(std::move(entries), are_lambdas);
    for (const Extent& extent : functions) {
      const SourceFunction* renamed = nullptr;
      if (functions.size() > 1) {
        SourceFunction function = *extent.functions.front();
        function.linkage_name = function.name;
        function.name += fmt::format(" [{}:{}]", base_name(extent.file), extent.first_line);
        renamed = &arena.emplace_back(std::move(function));
      }
      for (const SourceFunction* function : extent.functions)
        verdicts[function] = {renamed != nullptr ? renamed : function, extent.is_doubtful};
    }
  }
  if (verdicts.empty()) return;
  for (Resolution& one : resolutions) {
    for (SourceFrame& frame : one.frames) {
      const auto verdict = verdicts.find(frame.function);
      if (verdict == verdicts.end()) continue;
      frame.function = verdict->second.function;
      one.has_namesakes = one.has_namesakes || verdict->second.is_doubtful;
    }
  }
}

}  // namespace

ResolveRequest::ResolveRequest(Binary* source, std::vector<ElfAddress> addresses) : binary(source) {
  std::stable_sort(addresses.begin(), addresses.end());  // quicker on the sorted runs they come in
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  resolutions.reserve(addresses.size());
  for (const ElfAddress address : addresses) resolutions.emplace_back().address = address;
}

const Resolution& ResolveRequest::at(ElfAddress address) const {
  if (resolutions[last_found_].address == address) return resolutions[last_found_];
  if (last_found_ + 1 < resolutions.size() && resolutions[last_found_ + 1].address == address)
    return resolutions[++last_found_];
  const auto found =
      std::partition_point(resolutions.begin(), resolutions.end(),
                           [&](const Resolution& one) { return one.address < address; });
  last_found_ = static_cast<size_t>(found - resolutions.begin());
  return *found;
}

void Resolver::resolve(std::span<ResolveRequest> requests) {
  pool_.help();
  if (source_ != InlineSource::kProbes) resolve_dwarf(requests);
  const size_t first_arena = arenas_.size();
  arenas_.resize(first_arena + requests.size());
  pool_.for_each(requests.size(), [&](size_t index, size_t worker) {
    complete(requests[index], arenas_[first_arena + index], worker);
  });
  pool_.catch_up();  // Work that proved needless may still warn, and must do so in every run.
}

void Resolver::complete(ResolveRequest& request, FunctionArena& arena, size_t worker) const {
  Binary& binary = *request.binary;
  if (source_ != InlineSource::kDwarf) apply_probes(request, arena);
  FunctionNamer namer(binary, arena, [&](Resolution& one) {
    DwarfInfo* dwarf = source_ != InlineSource::kProbes ? binary.dwarf() : nullptr;
    const auto unit = dwarf != nullptr ? dwarf->unit_at(one.address) : std::nullopt;
    if (unit) dwarf->resolve(*unit, std::array{&one}, worker);
  });
  for (Resolution& one : request.resolutions) {
    if (one.frames.empty() && source_ == InlineSource::kAuto) binary.resolve_from_go_table(one);
    namer.apply(one);
  }
  separate_bare_namesakes(request.resolutions, arena);
}

void Resolver::resolve_dwarf(std::span<ResolveRequest> requests) {
  struct Task {
    DwarfInfo* dwarf;
    DwarfInfo::UnitOffset unit;
    std::vector<Resolution*> resolutions;
  };
  std::vector<std::vector<Task>> tasks_by_request(requests.size());
  pool_.for_each(requests.size(), [&](size_t index, size_t) {
    DwarfInfo* dwarf = requests[index].binary->dwarf();
    if (dwarf == nullptr) return;
    std::map<DwarfInfo::UnitOffset, std::vector<Resolution*>> by_unit;
    for (Resolution& one : requests[index].resolutions) {
      if (const auto unit = dwarf->unit_at(one.address)) by_unit[*unit].push_back(&one);
    }
    for (auto& [unit, inside] : by_unit)
      tasks_by_request[index].push_back({dwarf, unit, std::move(inside)});
  });
  std::vector<Task> tasks;
  for (std::vector<Task>& some : tasks_by_request)
    std::move(some.begin(), some.end(), std::back_inserter(tasks));
  std::stable_sort(tasks.begin(), tasks.end(), [](const Task& left, const Task& right) {
    return left.resolutions.size() > right.resolutions.size();
  });
  pool_.for_each(tasks.size(), [&](size_t index, size_t worker) {
    tasks[index].dwarf->resolve(tasks[index].unit, tasks[index].resolutions, worker);
  });
}

void Resolver::apply_probes(ResolveRequest& request, FunctionArena& arena) const {
  Binary& binary = *request.binary;
  const auto undescribed = [](const Resolution& one) { return one.frames.empty(); };
  if (std::none_of(request.resolutions.begin(), request.resolutions.end(), undescribed)) return;
  const PseudoProbes& probes = binary.probes();
  if (probes.empty()) return;

  absl::flat_hash_map<std::string_view, const SourceFunction*> functions;
  InstructionSweep sweep(binary.file());
  for (Resolution& one : request.resolutions) {
    const std::span<const Symbol> aliases = binary.symbols().at(one.address);
    if (!undescribed(one) || aliases.empty() || probes.in(aliases.front().range).empty()) continue;
    const ElfRange host = aliases.front().range;
    const auto instruction = sweep.containing(one.address, host.begin);
    const PseudoProbes::Context context =
        probes.context_at(instruction ? instruction->address : one.address, host);
    one.approximate = !context.exact;
    one.frames.emplace_back();
    for (const ProbeSiteId site : context.path) {
      const std::string_view name = probes[site].function;
      // Without -g, clang writes an inlined function as a tree of its own.
      const bool is_host = !probes[site].caller &&
                           std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
                             return demangle(alias.name) == demangle(name);
                           });
      if (is_host) continue;
      const SourceFunction*& function = functions[name];
      if (function == nullptr) {
        function = &arena.emplace_back(
            SourceFunction{demangle(name), std::string(without_clone_suffix(name))});
      }
      one.frames.push_back({function});
    }
  }
}

}  // namespace inlinegrind
