// Tells apart functions that DWARF gives the same unqualified name. With line tables only, clang
// and rustc record just "mix" for both fast::mix and slow::mix. Each has an entry of its own, but
// so has each unit's copy of one function, and each instance of a template. The lines of their code
// decide. Entries in different files are different functions. Entries whose lines overlap are one
// piece of source. Entries whose lines do not overlap are different functions if one unit has both;
// otherwise they may be two parts of one, and so they stay together and are marked.
#include <map>
#include <set>

#include "base/text/text.h"
#include "binary/function_namer.h"

namespace inlinegrind {
namespace {

/// The lines that were seen of one entry, or of several that are taken for one function.
struct Extent {
  std::string_view file;
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  std::set<uint64_t> units;
  /// Each thread has its own copy of an entry's function.
  std::vector<const SourceFunction*> functions;
  bool is_ambiguous = false;
};

struct Verdict {
  const SourceFunction* function = nullptr;
  bool is_ambiguous = false;
};

std::map<std::string_view, std::vector<Extent>> extents_by_name(
    std::span<const Resolution> resolutions) {
  std::map<std::string_view, std::vector<Extent>> by_name;
  absl::flat_hash_map<std::pair<std::string_view, uint64_t>, size_t> index;
  absl::flat_hash_map<const SourceFunction*, std::pair<std::vector<Extent>*, size_t>> known;
  for (const Resolution& one : resolutions) {
    for (const auto& [function, file, line, discriminator] : one.frames) {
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
    last.is_ambiguous = last.is_ambiguous || next.is_ambiguous;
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
    last.is_ambiguous = last.is_ambiguous || (are_lambdas && share_a_unit(last, next));
    return true;
  });
  return join_neighbours(std::move(extents), [](Extent& last, const Extent& next) {
    if (share_a_unit(last, next)) return false;
    last.is_ambiguous = true;
    return true;
  });
}

}  // namespace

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
        verdicts[function] = {renamed != nullptr ? renamed : function, extent.is_ambiguous};
    }
  }
  if (verdicts.empty()) return;
  for (Resolution& one : resolutions) {
    for (SourceFrame& frame : one.frames) {
      const auto verdict = verdicts.find(frame.function);
      if (verdict == verdicts.end()) continue;
      frame.function = verdict->second.function;
      one.has_namesakes = one.has_namesakes || verdict->second.is_ambiguous;
    }
  }
}

}  // namespace inlinegrind
