// Each name is parsed, simplified and outlined on its own, and its tree dropped. Only those that
// then share an outline are parsed again and compared, to find the arguments that tell them apart.
// Whatever is still equal after that is numbered, which is what makes the promise hold for any
// input.
#include "names/readable/readable_names.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <map>
#include <tuple>
#include <utility>
#include "base/containers/interner.h"
#include "base/text/text.h"
#include "names/name_tree.h"
#include "names/names.h"
#include "names/readable/outline.h"
#include "names/readable/simplify.h"

namespace inlinegrind {
namespace {

// Each argument, at any depth, has a place: the way to it through the lists around it. The place
// at which the functions' arguments have the most different heads becomes essential for all of
// them, and those that still agree are divided again. So instances of one template show the same
// argument, and can be compared by eye. Among equally good places, template arguments come before
// parameters, and outer before inner ones. Namespaces are shown only if that divides better.

constexpr size_t kMostEssentials = 4;
constexpr size_t kLongestOutline = 110;

using PlaceId = Id<struct PlaceTag>;
using HeadId = Id<struct HeadTag>;

struct Place {
  bool in_parameters = false;
  Scopes scopes = Scopes::kDropped;
  size_t depth = 0;
  /// Null for the name's path and for its parameter list as a whole.
  PlaceId outer;
  size_t list = 0;
  size_t item = 0;

  auto key() const { return std::tie(in_parameters, scopes, depth, outer, list, item); }
  bool operator==(const Place&) const = default;
};

struct Argument {
  HeadId head;
  const NameTree* tree = nullptr;
};

struct Rival {
  const FunctionName* name = nullptr;
  absl::flat_hash_map<PlaceId, Argument> arguments;
  Essentials essentials;
};

class Divider {
 public:
  Rival rival_of(const FunctionName& name) {
    Rival rival{&name};
    add_inside(rival, name.path, places_.intern({}));
    if (name.parameters) {
      const PlaceId place = places_.intern({.in_parameters = true});
      rival.arguments[place].head = heads_.intern(std::string(name.parameters->qualifiers));
      add_items(rival, *name.parameters, place, 0);
    }
    return rival;
  }

  void divide(const std::vector<Rival*>& rivals, size_t essentials_left) {
    const PlaceId best = rivals.size() > 1 && essentials_left > 0 ? best_place(rivals) : PlaceId();
    if (!best) return;
    std::map<HeadId, std::vector<Rival*>> by_head;
    for (Rival* rival : rivals) {
      const auto found = rival->arguments.find(best);
      const Argument argument = found != rival->arguments.end() ? found->second : Argument();
      Essentials more = rival->essentials;
      more.parameters = more.parameters || places_[best].in_parameters;
      if (argument.tree != nullptr) more.arguments[argument.tree] = places_[best].scopes;
      if (length_of(outline(*rival->name, more)) > kLongestOutline) continue;
      rival->essentials = std::move(more);
      by_head[argument.head].push_back(rival);
    }
    for (const auto& [head, alike] : by_head) divide(alike, essentials_left - 1);
  }

 private:
  void add_inside(Rival& rival, const NameTree& name, PlaceId place) {
    size_t number = 0;
    for (const NamePart& part : name.parts) {
      for (const NameList& list : part.lists) add_items(rival, list, place, number++);
    }
  }

  void add_items(Rival& rival, const NameList& list, PlaceId outer, size_t number) {
    Place place = places_[outer];
    ++place.depth;
    place.outer = outer;
    place.list = number;
    for (place.item = 0; place.item < list.items.size(); ++place.item) {
      const NameTree& item = list.items[place.item];
      for (const Scopes scopes : {Scopes::kShown, Scopes::kDropped}) {
        place.scopes = scopes;
        rival.arguments[places_.intern(place)] = {heads_.intern(head_of(item, scopes)), &item};
      }
      add_inside(rival, item, places_.intern(place));
    }
  }

  /// Null if the rivals agree everywhere.
  PlaceId best_place(const std::vector<Rival*>& rivals) const {
    struct Tally {
      size_t heads = 0;
      size_t uses = 0;
    };
    absl::flat_hash_map<PlaceId, Tally> tallies;
    absl::flat_hash_set<std::pair<PlaceId, HeadId>> seen;
    for (const Rival* rival : rivals) {
      for (const auto& [place, argument] : rival->arguments) {
        Tally& tally = tallies[place];
        ++tally.uses;
        if (seen.emplace(place, argument.head).second) ++tally.heads;
      }
    }
    const auto rank = [&](PlaceId id) {
      const Place& place = places_[id];
      return std::tuple(rivals.size() - tallies.at(id).heads, place.scopes, place.in_parameters,
                        place.depth, id);
    };
    PlaceId best;
    for (const auto& [place, tally] : tallies) {
      const bool divides = tally.heads > 1 || tally.uses < rivals.size();
      if (divides && (!best || rank(place) < rank(best))) best = place;
    }
    return best;
  }

  Interner<PlaceId, Place> places_;
  Interner<HeadId, std::string> heads_;
};

/// Outlines of functions that would otherwise share one, each with the few arguments in which they
/// differ. Some may still be equal, where that would take too many or too long ones.
std::vector<std::string> outlines_that_differ(std::span<const FunctionName> names) {
  Divider divider;
  std::vector<Rival> rivals;
  std::vector<Rival*> all;
  rivals.reserve(names.size());
  all.reserve(names.size());
  for (const FunctionName& name : names)
    all.push_back(&rivals.emplace_back(divider.rival_of(name)));
  divider.divide(all, kMostEssentials);

  std::vector<std::string> outlines;
  outlines.reserve(rivals.size());
  for (const Rival& rival : rivals) outlines.push_back(outline(*rival.name, rival.essentials));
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
