// Profilers give a caller's address in three ways: the return address, one less, or the call's own,
// as branch records and our own output do. Mostly the code tells which, since a call either starts
// or ends there. Where one ends and the next starts, the module's other callers decide.

#include "passes/repair/recorded_calls.h"

#include <map>
#include <utility>

#include "binary/calls/stack_roots.h"

namespace inlinegrind {
namespace {

/// A way of giving addresses is taken for the input's if it is so many times as common.
constexpr size_t kClearMajority = 4;

RecordedCall call_to(ModuleCode& code, const Destination& destination, ElfAddress return_address) {
  RecordedCall call{.exists = true, .destination = destination};
  if (destination.kind == Destination::Kind::kAnywhere) {
    call.runs_main = returns_from_main(code, return_address);
  } else if (destination.kind == Destination::Kind::kCode) {
    if (const Routine* target = code.routine_at(destination.address)) call.target = target->range;
  }
  return call;
}

std::optional<RecordedCall> call_before(const Site& site) {
  for (const ElfAddress end : {site.address, site.address + 1}) {
    if (const auto destination = site.code->call_ending_at(end))
      return call_to(*site.code, *destination, end);
  }
  std::optional<RecordedCall> indirect;
  for (const ElfAddress end : {site.address, site.address + 1}) {
    if (!(indirect && indirect->runs_main) && follows_call(site.code->file(), end))
      indirect = call_to(*site.code, {}, end);
  }
  return indirect;
}

/// A jump fits too, since that is where an earlier conversion put a frame that it restored.
std::optional<RecordedCall> call_at(const Site& site) {
  const std::optional<Instruction> branch = decode_instruction(site.code->file(), site.address);
  if (!branch || branch->flow == Flow::kNext || branch->flow == Flow::kReturn) return std::nullopt;
  if (branch->flow != Flow::kCall)
    return site.meaning == Site::Meaning::kEither ? std::optional(RecordedCall()) : std::nullopt;
  return call_to(*site.code, site.code->destination_of(*branch), branch->end());
}

/// An earlier conversion puts a frame at its function's start if the way out of it is unknown.
bool stands_for_function(const Site& site) {
  const Routine* routine = site.is_named ? site.code->routine_at(site.address) : nullptr;
  return routine != nullptr && routine->range.begin == site.address;
}

struct Readings {
  LocationId caller;
  std::optional<RecordedCall> before;
  std::optional<RecordedCall> at;
};

/// How many callers can be read in only the one way, and in only the other.
struct Convention {
  size_t before = 0;
  size_t at = 0;
};

std::vector<Readings> readings_of_callers(const Profile& profile, Sites& sites) {
  std::vector<Readings> all;
  IdVector<LocationId, bool> seen(profile.locations.size());
  for (const StackNode& node : profile.stacks) {
    if (!node.caller) continue;
    const LocationId caller = profile.stacks[node.caller].location;
    if (seen[caller]) continue;
    seen[caller] = true;
    const Site& site = sites[caller];
    if (site.code == nullptr || stands_for_function(site)) continue;
    all.push_back({caller,
                   site.meaning == Site::Meaning::kInstruction ? std::nullopt : call_before(site),
                   call_at(site)});
  }
  return all;
}

}  // namespace

RecordedCalls::RecordedCalls(const Profile& profile, Sites& sites)
    : index_(profile.locations.size()) {
  std::vector<Readings> all = readings_of_callers(profile, sites);
  std::map<std::pair<const ModuleCode*, Site::Meaning>, Convention> conventions;
  for (const auto& [caller, before, at] : all) {
    Convention& convention = conventions[{sites[caller].code, sites[caller].meaning}];
    if (before.has_value() != at.has_value()) ++(before ? convention.before : convention.at);
  }
  for (auto& [caller, before, at] : all) {
    Site& site = sites[caller];
    if (before && at) {
      const Convention& convention = conventions[{site.code, site.meaning}];
      const size_t for_before =
          convention.before + (site.meaning == Site::Meaning::kReturn ? 1 : 0);
      if (for_before <= kClearMajority * convention.at) before.reset();
      if (convention.at <= kClearMajority * for_before) at.reset();
    }
    if (!before && !at) continue;
    site.meaning = before ? Site::Meaning::kReturn : Site::Meaning::kInstruction;
    index_[caller] = static_cast<uint32_t>(calls_.size());
    calls_.push_back(before ? *before : *at);
  }
}

}  // namespace inlinegrind
