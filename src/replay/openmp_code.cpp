#include "replay/openmp_code.h"

#include <algorithm>

#include "base/text.h"
#include "binary/calls/unwound_ranges.h"
#include "binary/elf/instructions.h"

namespace inlinegrind {
namespace {

using Owner = OpenMpCode::Owner;

/// The symbols are for programs that were linked statically.
Owner owner_by_name(std::string_view file, std::string_view symbol) {
  if (starts_with_any(file, "libgomp libomp. libomp- libiomp") ||
      starts_with_any(symbol, "GOMP_ gomp_ __kmp"))
    return Owner::kRuntime;
  if (starts_with_any(file, "libc.so libc-2 libpthread ld- [vdso") ||
      starts_with_any(symbol, "start_thread __clone clone3 __sched_yield sched_yield"))
    return Owner::kSystem;
  return Owner::kProgram;
}

/// Distributions strip the runtimes, so a busy wait is known by the hint that its loop gives the
/// processor: `pause` on x86-64, `yield` on aarch64.
std::vector<ElfRange> spin_loops_in(const ElfFile& file, ElfRange function) {
  constexpr uint64_t kLongestLoop = 1024;
  const std::string_view hint =
      file.machine() == Machine::kAarch64 ? "\x3f\x20\x03\xd5" : "\xf3\x90";
  std::vector<ElfRange> loops;
  for (const Instruction& jump : decode_range(file, function)) {
    const uint64_t length = jump.end() - jump.target;
    if ((jump.flow == Flow::kJump || jump.flow == Flow::kConditionalJump) &&
        length <= kLongestLoop && contains(file.code_at(jump.target).substr(0, length), hint))
      loops.push_back({jump.target, jump.end()});
  }
  return loops;
}

}  // namespace

bool OpenMpCode::is_in_spin_loop(const ElfFile& file, ElfAddress address) {
  const std::optional<ElfRange> function = unwound_range_at(file, address);
  if (!function) return false;
  const auto [loops, is_new] = spin_loops_.try_emplace({&file, function->begin.value()});
  if (is_new) loops->second = spin_loops_in(file, *function);
  return std::ranges::any_of(loops->second, [&](ElfRange loop) { return loop.contains(address); });
}

const OpenMpCode::Facts& OpenMpCode::facts_of(LocationId location) {
  Facts& facts = facts_.grown_to(location);
  if (facts.owner == Owner::kUnasked) facts = find_facts(profile_.locations[location]);
  return facts;
}

OpenMpCode::Facts OpenMpCode::find_facts(const Location& location) {
  const Module& module = profile_.modules()[location.module];
  if (module.kind == ModuleKind::kUnknown) return {Owner::kNobody};
  if (is_kernel(module.kind)) return {Owner::kKernel};

  Facts facts{.host = {location.module, 0, {}}};
  auto& [unused, start, name] = facts.host;
  // What a bare printed address means is not known until the text has been read.
  Binary* binary = location.naming != Naming::kPrintedAddress
                       ? binaries_.get(profile_, location.module)
                       : nullptr;
  const ElfAddress address =
      binary != nullptr ? binary->address_of(location.meant_offset()) : ElfAddress();
  if (location.frame) {
    name = profile_.name_of(profile_.host_function(location));
    if (location.symbol_offset != Location::kNoSymbolOffset)
      start = location.offset.value() - location.symbol_offset;
  } else if (address.known()) {
    if (const auto symbols = binary->symbols().at(address); !symbols.empty()) {
      name = symbols.front().name;
      start = symbols.front().range.begin.value();
    }
  }
  facts.owner = owner_by_name(base_name(module.path), name);
  if (facts.owner == Owner::kSystem) facts.spins = contains(name, "sched_yield");
  if (facts.owner == Owner::kRuntime) {
    facts.spins = name == "do_spin" || name == "cpu_relax" ||
                  (address.known() && is_in_spin_loop(binary->file(), address));
  }
  return facts;
}

bool OpenMpCode::is_spinning(std::span<const LocationId> frames) {
  // libomp's loop calls a function to test its flag.
  if (!frames.empty() && facts_of(frames[0]).owner == Owner::kRuntime)
    return facts_of(frames[0]).spins || (frames.size() > 1 && facts_of(frames[1]).spins);
  // Below the runtime, only yielding is a busy wait: its loop may also go to sleep.
  bool yields = false;
  for (const LocationId location : frames) {
    const Facts& facts = facts_of(location);
    if (facts.owner == Owner::kRuntime) return yields;
    yields = yields || facts.spins;
    if (facts.owner != Owner::kKernel && facts.owner != Owner::kSystem) break;
  }
  return false;
}

}  // namespace inlinegrind
