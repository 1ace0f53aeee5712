// As for function totals, one depth-first walk suffices: a subtree's sum goes to a line, or to a
// file, when the walk leaves the outermost frame that is in it.
#include "views/line_costs.h"

#include <algorithm>
#include <cstdlib>

#include "base/containers/prefetch.h"
#include "model/stack_walk.h"

namespace inlinegrind {
namespace {

/// The line number under which a file's total is kept.
constexpr uint32_t kWholeFile = 0;

class LineCollector {
 public:
  LineCollector(const Profile& profile, const Measure& measure)
      : profile_(profile), measure_(measure), accounts_of_(profile.frames.size()) {}

  void expect(LocationId /*caller*/, LocationId location) {
    const FrameId frame = profile_.locations[location].frame;
    prefetch_memory(&profile_.frames[frame]);
    prefetch_memory(&accounts_of_[frame]);
  }

  void enter(LocationId location) {
    levels_.emplace_back(location, 0);
    for_accounts_at(location, [](Account& account) { ++account.on_stack; });
  }

  void sample(SampleId sample) {
    if (levels_.empty()) return;
    const Cost cost = measure_.of(profile_.costs(sample));
    levels_.back().second += cost;
    for (const AccountId id : accounts_of(profile_.locations[levels_.back().first].frame)) {
      if (id) accounts_[id].costs.self += cost;
    }
  }

  void leave() {
    const Cost inclusive = levels_.back().second;
    for_accounts_at(levels_.back().first, [&](Account& account) {
      if (--account.on_stack == 0) account.costs.inclusive += inclusive;
    });
    levels_.pop_back();
    if (!levels_.empty()) levels_.back().second += inclusive;
  }

  std::vector<FileCosts> files() const {
    std::vector<FileCosts> result;
    for (const auto& [position, id] : index_) {
      const auto [file, line] = position;
      if (line == kWholeFile) {
        result.push_back({file, accounts_[id].costs});
      } else {
        result.back().lines[line] = accounts_[id].costs;
      }
    }
    std::ranges::stable_sort(result, std::greater(), [](const FileCosts& file) {
      return std::pair(std::abs(file.whole.self), std::abs(file.whole.inclusive));
    });
    return result;
  }

 private:
  using AccountId = Id<struct AccountTag>;
  /// A frame's file and its line. Either may be null.
  using AccountPair = std::array<AccountId, 2>;

  struct Account {
    LineCosts costs;
    uint32_t on_stack = 0;
  };

  AccountId account_for(StringId file, uint32_t line) {
    AccountId& id = index_[{file, line}];
    if (!id) id = accounts_.push({});
    return id;
  }

  const AccountPair& accounts_of(FrameId id) {
    const Frame& frame = profile_.frames[id];
    AccountPair& pair = accounts_of_[id];
    if (!pair.front() && frame.file != kEmptyString) {
      pair.front() = account_for(frame.file, kWholeFile);
      if (frame.line != 0) pair.back() = account_for(frame.file, frame.line);
    }
    return pair;
  }

  template <class Action>
  void for_accounts_at(LocationId location, Action action) {
    for (FrameId at = profile_.locations[location].frame; at;
         at = profile_.frames[at].inlined_into) {
      for (const AccountId id : accounts_of(at)) {
        if (id) action(accounts_[id]);
      }
    }
  }

  const Profile& profile_;
  const Measure& measure_;
  IdVector<AccountId, Account> accounts_;
  IdVector<FrameId, AccountPair> accounts_of_;
  /// Ordered, so that a file comes right before its lines.
  std::map<std::pair<StringId, uint32_t>, AccountId> index_;
  std::vector<std::pair<LocationId, Cost>> levels_;
};

}  // namespace

std::vector<FileCosts> line_costs(const Profile& profile, const Measure& measure,
                                  std::span<const SampleId> samples) {
  const auto has_file = [](const Frame& frame) { return frame.file != kEmptyString; };
  if (std::ranges::none_of(profile.frames, has_file)) return {};
  LineCollector collector(profile, measure);
  walk_stacks(profile, samples, collector);
  return collector.files();
}

std::vector<LeafLine> leaf_lines(const Profile& profile, EventId event,
                                 std::span<const SampleId> samples) {
  std::map<std::pair<StringId, uint32_t>, Cost> costs;
  for (const SampleId sample : samples) {
    const LocationId leaf = profile.stacks[profile.samples()[sample].stack].location;
    const Frame& frame = profile.frames[profile.locations[leaf].frame];
    if (const Cost cost = profile.cost(sample, event)) costs[{frame.file, frame.line}] += cost;
  }
  std::vector<LeafLine> lines;
  lines.reserve(costs.size());
  for (const auto& [position, cost] : costs)
    lines.push_back({position.first, position.second, cost});
  std::ranges::stable_sort(lines, {}, [](const LeafLine& line) { return -std::abs(line.cost); });
  return lines;
}

}  // namespace inlinegrind
