// Writes a profile of one file for BOLT. Where jumps were counted, it is the pre-aggregated text
// that perf2bolt reads: "B FROM TO COUNT MISPREDICTED" for a branch that was taken, and "F FROM TO
// COUNT" for code that ran straight. Otherwise it is BOLT's own profile without branches, which has
// the samples at each offset of each function.
#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/bolt/bolt.h"
#include "views/counts/execution_counts.h"

namespace inlinegrind {
namespace {

/// BOLT rewrites one file at a time. A program of the user's own is preferred to a library.
CountedFiles only_file_for_bolt(CountedFiles files) {
  const auto best = std::ranges::max_element(files, {}, [](const CountedFile& file) {
    return std::tuple(file.is_wanted, !is_shared_library(file.path), file.cost);
  });
  CountedFiles only;
  only.push(std::move(*best));
  return only;
}

/// `arrivals` has the sum of the branches to each address. BOLT finds the blocks by itself, so each
/// range runs on for as long as the same count falls through.
void print_straight_ranges(std::span<const CountedInstruction> code,
                           const absl::flat_hash_map<ElfAddress, Cost>& arrivals, Output& output) {
  const auto falls_through = [&](size_t index) -> Cost {
    if (index + 1 == code.size()) return 0;
    const CountedInstruction& one = code[index];
    if (one.flow == Flow::kJump || one.flow == Flow::kReturn) return 0;
    Cost leaving = one.count;
    if (one.flow == Flow::kConditionalJump && !one.taken.empty()) leaving -= one.taken[0].count;
    // A call need not return.
    const auto jumped = arrivals.find(one.end());
    return std::min(leaving,
                    code[index + 1].count - (jumped != arrivals.end() ? jumped->second : 0));
  };
  for (size_t first = 0, last = 1; last < code.size(); first = last++) {
    const Cost count = falls_through(first);
    while (last + 1 < code.size() && falls_through(last) == count) ++last;
    if (count > 0) {
      output.print("F {:x} {:x} {}\n", code[first].address.value(), code[last].address.value(),
                   count);
    }
  }
}

void print_bolt_branches(const CountedFile& file, Output& output) {
  absl::flat_hash_map<ElfAddress, Cost> arrivals;
  for (const auto& [start, function] : file.functions) {
    for (const CountedInstruction& one : function.code) {
      for (const TakenBranch& branch : one.taken) {
        output.print("B {:x} {:x} {} 0\n", one.address.value(), branch.target.value(),
                     branch.count);
        add_checked(arrivals[branch.target], branch.count);
      }
    }
  }
  for (const auto& [start, function] : file.functions) {
    // The other entries came from outside the file, for which address 0 stands.
    if (const Cost rest = function.entries - arrivals[start]; rest > 0)
      output.print("B 0 {:x} {} 0\n", start.value(), rest);
    print_straight_ranges(function.code, arrivals, output);
  }
}

/// BOLT numbers the local symbols of one name in the order of their addresses: "helper/2".
absl::flat_hash_map<const Symbol*, size_t> numbers_of_local_symbols(const SymbolTable& symbols) {
  absl::flat_hash_map<std::string_view, size_t> seen;
  absl::flat_hash_map<const Symbol*, size_t> numbers;
  for (const Symbol& symbol : symbols.all()) {
    if (symbol.is_local) numbers[&symbol] = ++seen[symbol.name];
  }
  return numbers;
}

/// `scale` turns a cost into samples.
void print_bolt_samples(const CountedFile& file, double scale, Output& output) {
  // Only for this event and for instructions does BOLT divide a block's samples by its size.
  output.write("no_lbr cycles:\n");
  const auto numbers = numbers_of_local_symbols(file.binary->symbols());
  for (const auto& [start, function] : file.functions) {
    std::string name;
    for (const char letter : printable(function.symbol->name)) {
      if (letter == ' ' || letter == '\\') name += '\\';
      name += letter;
    }
    if (function.symbol->is_local) name += fmt::format("/{}", numbers.at(function.symbol));
    for (const CountedInstruction& one : function.code) {
      if (one.cost == 0) continue;
      output.print("1 {} {:x} {}\n", name, one.address - start,
                   std::max<Cost>(1, std::llround(scale * static_cast<double>(one.cost))));
    }
  }
}

void write_for_bolt(const WriteContext& context, const std::optional<NamePattern>& pattern,
                    Output& output) {
  const Profile& profile = context.profile;
  CountedFiles files = only_file_for_bolt(choose_files(profile, context.binaries, pattern));
  count_executions(profile, files);
  const CountedFile& file = *files.begin();
  if (file.binary == nullptr) throw Error("{} {}", file.path, file.problem);
  if (file.binary->file().section(".symtab") == nullptr || file.functions.empty())
    throw Error("{} lacks its symbols, which BOLT needs; do not strip it", file.path);
  if (file.binary->file().section(".rela.text") == nullptr) {
    context.diagnostics.caution(
        "{} has no relocations, so BOLT cannot move its functions; link it with -Wl,--emit-relocs",
        file.path);
  }
  const bool has_branches =
      count_source(profile) != CountSource::kSamples && !profile.jumps().empty();
  context.diagnostics.note(
      "the profile for BOLT has {} of {}, from {}; {}", count_of(file.functions.size(), "function"),
      base_name(file.path), review_counts(profile, files, context.diagnostics),
      has_branches ? "give it to perf2bolt --pa" : "give it to llvm-bolt --data");
  if (has_branches) return print_bolt_branches(file, output);
  print_bolt_samples(file, samples_per_cost(profile), output);
}

}  // namespace

Writer configure_bolt(const OptionValues& options) {
  const auto write = [pattern = pattern_of(options, option::kModule)](const WriteContext& context,
                                                                      Output& output) {
    write_for_bolt(context, pattern, output);
  };
  return {write, {.stacks = false, .runs = true, .execution_counts = true}};
}

}  // namespace inlinegrind
