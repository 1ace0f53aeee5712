// Each name is parsed, simplified and outlined on its own, and its tree dropped. Only those that
// then share an outline are parsed again and compared, to find the arguments that tell them apart.
// Whatever is still equal after that is numbered, which is what makes the promise hold for any
// input.

#include "passes/readable/readable_names.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "model/names.h"
#include "passes/readable/essentials.h"
#include "passes/readable/outline.h"
#include "passes/readable/simplify.h"

namespace inlinegrind {
namespace {

constexpr size_t kLongestName = 130;

/// A name, and for a closure its line.
using Identity = std::pair<std::string_view, uint32_t>;
using Texts = std::map<Identity, std::string>;

/// The entries that share a spelling with others.
std::vector<std::vector<Texts::value_type*>> groups_alike(Texts& spellings) {
  absl::flat_hash_map<std::string_view, size_t> positions;
  std::vector<std::vector<Texts::value_type*>> groups;
  for (auto& entry : spellings) {
    const size_t position = positions.try_emplace(entry.second, groups.size()).first->second;
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(&entry);
  }
  std::erase_if(groups, [](const auto& group) { return group.size() < 2; });
  return groups;
}

void number_those_alike(Texts& spellings) {
  const auto groups = groups_alike(spellings);
  if (groups.empty()) return;
  absl::flat_hash_set<std::string> taken;
  for (const auto& entry : spellings) taken.insert(entry.second);
  for (const auto& group : groups) {
    const std::string shared = group.front()->second;
    size_t number = 0;
    for (auto* entry : group) {
      do {
        entry->second = fmt::format("{} #{}", shared, ++number);
      } while (!taken.insert(entry->second).second);
    }
  }
}

/// The start of a path says whose function it is, and the end which.
std::string cut_in_the_middle(std::string text) {
  if (length_of(text) <= kLongestName) return text;
  const auto boundary_before = [&](size_t at) {
    while (at > 0 && length_of({&text[at], 1}) == 0) --at;
    return at;
  };
  return text.substr(0, boundary_before(kLongestName / 2)) + "…" +
         text.substr(boundary_before(text.size() - kLongestName / 2));
}

void spell_readably(Texts& spellings, const ClosureNames& closures) {
  const auto simplified = [&](const Identity& identity) {
    std::optional<FunctionName> name = parse_function_name(identity.first);
    if (name) simplify(*name, identity.second, closures);
    return name;
  };
  for (auto& [identity, text] : spellings) {
    const std::optional<FunctionName> name = simplified(identity);
    text = name ? cut_in_the_middle(outline(*name, {})) : identity.first;
  }
  for (const auto& group : groups_alike(spellings)) {
    std::vector<FunctionName> names;
    std::vector<std::string*> texts;
    for (auto* entry : group) {
      std::optional<FunctionName> name = simplified(entry->first);
      if (!name) continue;
      names.push_back(std::move(*name));
      texts.push_back(&entry->second);
    }
    std::vector<std::string> outlines = outlines_that_differ(names);
    for (size_t index = 0; index < texts.size(); ++index)
      *texts[index] = cut_in_the_middle(std::move(outlines[index]));
  }
  number_those_alike(spellings);
}

/// Calls `visit(function, separator after it)` for each function in a name: Valgrind's "f'g'main"
/// has its callers too, and "a | b" is code that two share.
template <class Visit>
void for_each_piece(std::string_view name, Visit visit) {
  constexpr std::string_view kOr = " | ";
  while (!name.empty()) {
    const std::string_view piece = without_context(name.substr(0, name.find(kOr)));
    name.remove_prefix(piece.size());
    const std::string_view separator = name.substr(0, name.starts_with(kOr) ? kOr.size() : 1);
    name.remove_prefix(separator.size());
    visit(piece, separator);
  }
}

}  // namespace

std::vector<std::string> readable_names(std::span<const DeclaredName> functions) {
  ClosureNames closures;
  std::vector<Identity> identities;
  identities.reserve(functions.size());
  Texts pieces;
  for (const auto& [name, line] : functions) {
    uint32_t own_line =
        identities.emplace_back(name, closures.learn(without_context(name), line) ? line : 0)
            .second;
    for_each_piece(name, [&](std::string_view piece, std::string_view) {
      pieces.try_emplace({piece, std::exchange(own_line, 0)});
    });
  }
  spell_readably(pieces, closures);

  Texts wholes;
  for (const Identity& identity : identities) {
    std::string text;
    uint32_t own_line = identity.second;
    for_each_piece(identity.first, [&](std::string_view piece, std::string_view separator) {
      text.append(pieces.at({piece, std::exchange(own_line, 0)})).append(separator);
    });
    wholes.try_emplace(identity, std::move(text));
  }
  number_those_alike(wholes);

  std::vector<std::string> names;
  names.reserve(identities.size());
  for (const Identity& identity : identities) names.push_back(wholes.at(identity));
  return names;
}

}  // namespace inlinegrind
