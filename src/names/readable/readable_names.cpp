// Each name is parsed, simplified and outlined on its own, and its tree is dropped. Only names that
// then share an outline are parsed again and compared, to find the arguments that tell them apart.
// Whatever is still equal after that is numbered, so different names stay different for any input.
#include "names/readable/readable_names.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <map>

#include "base/containers/interner.h"
#include "base/text/text.h"
#include "names/name_tree.h"
#include "names/names.h"
#include "names/readable/outline.h"
#include "names/readable/simplify.h"

namespace inlinegrind {
namespace {

// Each argument, at any depth, has a slot, which is the way to it through the lists around it. The
// slot in which the namesakes have the most different heads (see head_of()) becomes required for
// all of them, and those that still agree are divided again. So instances of one template show the
// same argument, and can be compared by eye. Among equally good slots, template arguments come
// before parameters, and outer before inner ones. Namespaces are shown only if that divides better.

constexpr size_t kMostRequired = 4;
constexpr size_t kLongestOutline = 110;

using ArgumentSlotId = Id<struct ArgumentSlotTag>;
using HeadId = Id<struct HeadTag>;

struct ArgumentSlot {
  bool in_parameters = false;
  Scopes scopes = Scopes::kDropped;
  size_t depth = 0;
  /// Null for the name's path and for its parameter list as a whole.
  ArgumentSlotId outer;
  size_t list = 0;
  size_t item = 0;

  auto key() const { return std::tie(in_parameters, scopes, depth, outer, list, item); }
  bool operator==(const ArgumentSlot&) const = default;
};

struct Argument {
  HeadId head;
  const NameTree* tree = nullptr;
};

struct Namesake {
  const FunctionName* name = nullptr;
  absl::flat_hash_map<ArgumentSlotId, Argument> arguments;
  RequiredParts required;
};

class NamesakeDivider {
 public:
  Namesake namesake_of(const FunctionName& name) {
    Namesake namesake{&name};
    add_inside(namesake, name.path, slots_.intern({}));
    if (name.parameters) {
      const ArgumentSlotId slot = slots_.intern({.in_parameters = true});
      namesake.arguments[slot].head = heads_.intern(std::string(name.parameters->qualifiers));
      add_items(namesake, *name.parameters, slot, 0);
    }
    return namesake;
  }

  void divide(const std::vector<Namesake*>& namesakes, size_t choices_left) {
    const ArgumentSlotId best =
        namesakes.size() > 1 && choices_left > 0 ? best_slot(namesakes) : ArgumentSlotId();
    if (!best) return;
    std::map<HeadId, std::vector<Namesake*>> by_head;
    for (Namesake* namesake : namesakes) {
      const auto found = namesake->arguments.find(best);
      const Argument argument = found != namesake->arguments.end() ? found->second : Argument();
      RequiredParts more = namesake->required;
      more.parameters = more.parameters || slots_[best].in_parameters;
      if (argument.tree != nullptr) more.arguments[argument.tree] = slots_[best].scopes;
      if (length_of(outline(*namesake->name, more)) > kLongestOutline) continue;
      namesake->required = std::move(more);
      by_head[argument.head].push_back(namesake);
    }
    for (const auto& [head, alike] : by_head) divide(alike, choices_left - 1);
  }

 private:
  void add_inside(Namesake& namesake, const NameTree& name, ArgumentSlotId slot) {
    size_t number = 0;
    for (const NamePart& part : name.parts) {
      for (const NameList& list : part.lists) add_items(namesake, list, slot, number++);
    }
  }

  void add_items(Namesake& namesake, const NameList& list, ArgumentSlotId outer, size_t number) {
    ArgumentSlot slot = slots_[outer];
    ++slot.depth;
    slot.outer = outer;
    slot.list = number;
    for (slot.item = 0; slot.item < list.items.size(); ++slot.item) {
      const NameTree& item = list.items[slot.item];
      for (const Scopes scopes : {Scopes::kShown, Scopes::kDropped}) {
        slot.scopes = scopes;
        namesake.arguments[slots_.intern(slot)] = {heads_.intern(head_of(item, scopes)), &item};
      }
      add_inside(namesake, item, slots_.intern(slot));
    }
  }

  /// Null if the namesakes agree everywhere.
  ArgumentSlotId best_slot(const std::vector<Namesake*>& namesakes) const {
    struct Tally {
      size_t heads = 0;
      size_t uses = 0;
    };
    absl::flat_hash_map<ArgumentSlotId, Tally> tallies;
    absl::flat_hash_set<std::pair<ArgumentSlotId, HeadId>> seen;
    for (const Namesake* namesake : namesakes) {
      for (const auto& [slot, argument] : namesake->arguments) {
        Tally& tally = tallies[slot];
        ++tally.uses;
        if (seen.emplace(slot, argument.head).second) ++tally.heads;
      }
    }
    const auto rank = [&](ArgumentSlotId id) {
      const ArgumentSlot& slot = slots_[id];
      return std::tuple(namesakes.size() - tallies.at(id).heads, slot.scopes, slot.in_parameters,
                        slot.depth, id);
    };
    ArgumentSlotId best;
    for (const auto& [slot, tally] : tallies) {
      const bool divides = tally.heads > 1 || tally.uses < namesakes.size();
      if (divides && (!best || rank(slot) < rank(best))) best = slot;
    }
    return best;
  }

  Interner<ArgumentSlotId, ArgumentSlot> slots_;
  Interner<HeadId, std::string> heads_;
};

/// Outlines of functions that would otherwise share one, each with the few arguments in which they
/// differ. Some may still be equal, where that would take too many or too long ones.
std::vector<std::string> outlines_that_differ(std::span<const FunctionName> names) {
  NamesakeDivider divider;
  std::vector<Namesake> namesakes;
  std::vector<Namesake*> all;
  namesakes.reserve(names.size());
  all.reserve(names.size());
  for (const FunctionName& name : names)
    all.push_back(&namesakes.emplace_back(divider.namesake_of(name)));
  divider.divide(all, kMostRequired);

  std::vector<std::string> outlines;
  outlines.reserve(namesakes.size());
  for (const Namesake& namesake : namesakes)
    outlines.push_back(outline(*namesake.name, namesake.required));
  return outlines;
}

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

/// The start of a path names the library and its end names the function, so the middle is cut.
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

/// Calls `visit(function, separator after it)` for each function in a name. Valgrind's "f'g'main"
/// names callers too, and "a | b" is identical code that the linker merged (ICF).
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
