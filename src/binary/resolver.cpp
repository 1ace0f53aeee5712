// Addresses are resolved in two rounds. First they are grouped by DWARF unit, and the units of all
// binaries are shared among the threads, those with the most addresses first. Then, binary by
// binary, probes fill in what DWARF did not describe, and the symbols decide the outermost name. In
// each round an address belongs to one task, which alone writes its resolution, so there are no
// locks and the result does not depend on the number of threads.
#include "binary/resolver.h"

#include <algorithm>

#include "binary/elf/instructions.h"
#include "binary/function_namer.h"
#include "names/names.h"

namespace inlinegrind {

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
  if (source_ != InlineSource::kProbes) resolve_dwarf(requests, FrameDetail::kLines);
  const size_t first_arena = arenas_.size();
  arenas_.resize(first_arena + requests.size());
  // The task of a binary's first request takes all of that binary's.
  absl::flat_hash_map<const Binary*, std::vector<size_t>> by_binary;
  for (size_t index = 0; index < requests.size(); ++index)
    by_binary[requests[index].binary].push_back(index);
  pool_.for_each(requests.size(), [&](size_t task, size_t worker) {
    const std::vector<size_t>& indexes = by_binary.at(requests[task].binary);
    if (indexes.front() != task) return;
    for (const size_t index : indexes)
      complete(requests[index], arenas_[first_arena + index], worker);
  });
  pool_.catch_up();  // Work that turned out unneeded may still warn, so it runs every time.
}

void Resolver::complete(ResolveRequest& request, FunctionArena& arena, size_t worker) const {
  Binary& binary = *request.binary;
  if (source_ != InlineSource::kDwarf) apply_probes(request, arena);
  FunctionNamer namer(binary, arena, [&](Resolution& one) {
    DwarfInfo* dwarf = source_ != InlineSource::kProbes ? binary.dwarf() : nullptr;
    const auto unit = dwarf != nullptr ? dwarf->unit_at(one.address) : std::nullopt;
    if (unit) dwarf->resolve(*unit, std::array{&one}, FrameDetail::kLines, worker);
  });
  for (Resolution& one : request.resolutions) {
    if (one.frames.empty() && source_ == InlineSource::kAuto) binary.resolve_from_go_table(one);
    namer.apply(one);
  }
  separate_bare_namesakes(request.resolutions, arena);
}

void Resolver::resolve_dwarf(std::span<ResolveRequest> requests, FrameDetail detail) {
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
    tasks[index].dwarf->resolve(tasks[index].unit, tasks[index].resolutions, detail, worker);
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
    const ElfRange outer = aliases.front().range;
    const auto instruction = sweep.containing(one.address, outer.begin);
    const PseudoProbes::Context context =
        probes.context_at(instruction ? instruction->address : one.address, outer);
    one.approximate = !context.exact;
    one.frames.emplace_back();
    for (const ProbeSiteId site : context.path) {
      const std::string_view name = probes[site].function;
      // Without -g, clang writes an inlined function as a tree of its own.
      const bool is_outer = !probes[site].caller &&
                            std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
                              return demangle(alias.name) == demangle(name);
                            });
      if (is_outer) continue;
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
