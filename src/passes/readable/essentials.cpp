// Each argument, at any depth, has a place: the way to it through the lists around it. The place
// at which the functions' arguments have the most different heads becomes essential for all of
// them, and those that still agree are divided again. So instances of one template show the same
// argument, and can be compared by eye. Among equally good places, template arguments come before
// parameters, and outer before inner ones. Namespaces are shown only if that divides better.

#include "passes/readable/essentials.h"

#include <absl/container/flat_hash_set.h>

#include <map>
#include <tuple>

#include "base/interner.h"
#include "base/text.h"
#include "passes/readable/outline.h"

namespace inlinegrind {
namespace {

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

}  // namespace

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

}  // namespace inlinegrind
