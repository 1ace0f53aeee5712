#include "views/counts/counted_files.h"

#include <algorithm>

#include "passes/filters/own_code.h"

namespace inlinegrind {
namespace {

struct ModuleCost {
  Cost all = 0;
  Cost with_address = 0;
};

IdVector<ModuleId, ModuleCost> self_costs_by_module(const Profile& profile, EventId event) {
  IdVector<ModuleId, ModuleCost> costs(profile.modules().size());
  for (const SampleId sample : profile.samples().ids()) {
    const StackId stack = profile.samples()[sample].stack;
    if (!stack) continue;
    const Location& leaf = profile.locations[profile.stacks[stack].location];
    costs[leaf.module].all += profile.cost(sample, event);
    if (leaf.shown_address() != 0) costs[leaf.module].with_address += profile.cost(sample, event);
  }
  return costs;
}

std::string_view no_addresses(const Profile& profile) {
  return profile.events().with_role(Role::kInstructions)
             ? "has no instruction addresses in the profile; record again with valgrind "
               "--tool=callgrind --dump-instr=yes --collect-jumps=yes"
             : "has no instruction addresses in the profile; convert the recording itself";
}

std::string_view problem_with(const Binary* binary, const BinaryStore& binaries) {
  if (!binaries.enabled()) return "has to be read, which --no-binaries forbids";
  if (binary == nullptr || !binary->file().has_code()) {
    return "is missing, or is not the build that ran; give that build's directory with "
           "--debug-dir, or record again";
  }
  return can_decode(binary->file().machine()) ? "" : "is for a machine whose code is not decoded";
}

bool is_same_binary(const CountedFile& file, const Binary* binary) {
  if (file.binary == nullptr || binary == nullptr) return false;
  const ElfFile& one = file.binary->file();
  const ElfFile& other = binary->file();
  return one.build_id() == other.build_id() &&
         (!one.build_id().empty() || one.image() == other.image());
}

}  // namespace

EventId counted_event(const Profile& profile) {
  const EventId instructions = profile.events().with_role(Role::kInstructions);
  const EventId event = instructions ? instructions : profile.default_event();
  const std::string& name = profile.events()[event].name;
  const auto is_memory = [](const Event& one) { return one.unit == "bytes"; };
  if (!instructions && std::ranges::any_of(profile.events(), is_memory))
    throw Error("a profile of memory does not say how often code ran; record the program's time");
  if (profile.total(event) != profile.magnitude(event))
    throw Error("{} has negative costs, which do not say how often code ran", name);
  return event;
}

CountedFiles choose_files(const Profile& profile, BinaryStore& binaries,
                          const std::optional<NamePattern>& pattern) {
  const auto costs = self_costs_by_module(profile, counted_event(profile));
  std::vector<CountedFile> files;
  for (const ModuleId id : costs.ids()) {
    const Module& module = profile.modules()[id];
    const bool is_chosen =
        pattern ? pattern->matches_path(module.path) : !is_installed_library(module.path);
    if (costs[id].all == 0 || module.kind != ModuleKind::kUser || !is_chosen) continue;
    Binary* binary = binaries.get(profile, id);
    const std::string_view problem = costs[id].with_address < costs[id].all / 2 + 1
                                         ? no_addresses(profile)
                                         : problem_with(binary, binaries);
    if (!problem.empty()) binary = nullptr;
    auto file = std::ranges::find_if(
        files, [&](const CountedFile& known) { return is_same_binary(known, binary); });
    if (file == files.end()) {
      file = files.insert(file, {.path = module.path,
                                 .binary = binary,
                                 .problem = std::string(problem),
                                 .is_wanted = pattern || !is_installed_program(module.path)});
    }
    file->modules.push_back(id);
    file->cost += costs[id].all;
  }
  if (files.empty() && pattern) throw Error("--module matches no executable or library that ran");
  if (files.empty() && costs[kUnknownModule].all == profile.total(counted_event(profile)))
    throw Error("the program {}", no_addresses(profile));
  if (files.empty())
    throw Error("only installed libraries or the kernel have a cost; --module chooses a library");

  std::ranges::stable_sort(files, std::greater(), &CountedFile::cost);
  CountedFiles chosen;
  for (CountedFile& file : files) chosen.push(std::move(file));
  return chosen;
}

}  // namespace inlinegrind
