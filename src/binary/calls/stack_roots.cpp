#include "binary/calls/stack_roots.h"

#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

using namespace std::string_view_literals;

constexpr std::array kMain = {"main"sv};
constexpr std::array kExit = {"exit"sv};
/// glibc's and musl's.
constexpr std::array kStartUp = {"__libc_start_main"sv, "__libc_start_call_main"sv,
                                 "libc_start_main_stage2"sv};
/// glibc's, libstdc++'s and libgomp's. Frame pointers often lead no further.
constexpr std::array kThreadEntries = {"start_thread"sv, "execute_native_thread_routine"sv,
                                       "gomp_thread_start"sv};
/// musl's thread entries have common names, so they count only if they also call its exit function.
constexpr std::array kMuslThreadEntries = {"start"sv, "start_c11"sv};
constexpr std::array kMuslThreadExit = {"__pthread_exit"sv};
/// Two of glibc's, which differ by machine, and Boost's.
constexpr std::array kFiberEntries = {"__start_context"sv, "__startcontext"sv, "make_fcontext"sv};

constexpr std::array kGoEntries = {"runtime.goexit"sv, "runtime.mstart"sv, "runtime.rt0_go"sv};

bool has_name(std::span<const Symbol> aliases, std::span<const std::string_view> names) {
  return std::ranges::any_of(aliases, [&](const Symbol& symbol) {
    return std::ranges::count(names, without_clone_suffix(symbol.name)) != 0;
  });
}

bool has_name(const Routine* routine, std::span<const std::string_view> names) {
  return routine != nullptr && has_name(routine->names, names);
}

bool has_root_name(std::span<const Symbol> aliases) {
  return has_name(aliases, kMain) || has_name(aliases, kStartUp) ||
         has_name(aliases, kThreadEntries) || has_name(aliases, kFiberEntries);
}

bool starts_musl_thread(ModuleCode& code, Routine* routine) {
  return has_name(routine, kMuslThreadEntries) &&
         std::ranges::any_of(code.exits(*routine), [&](const Exit& exit) {
           return exit.destination.kind == Destination::Kind::kCode &&
                  has_name(code.routine_at(exit.destination.address), kMuslThreadExit);
         });
}

}  // namespace

bool is_stack_root(ModuleCode& code, ElfAddress address) {
  const auto is_first_code = code.file().machine().unwinding->is_first_code;
  Routine* routine = code.routine_at(address);
  return (routine != nullptr && has_root_name(routine->names)) ||
         starts_musl_thread(code, routine) || code.frame_at(address) == FrameKind::kOutermost ||
         (code.frame_at(address) == FrameKind::kUndescribed && is_first_code != nullptr &&
          is_first_code(code.file(), address));
}

bool is_root_by_name(Binary& binary, ElfAddress address) {
  const std::span<const Symbol> symbols = binary.symbols().at(address);
  if (!binary.file().machine().idioms && has_root_name(symbols)) return true;
  return std::ranges::any_of(symbols, [](const Symbol& symbol) {
    std::string_view name = symbol.name;
    consume_suffix(name, ".abi0");
    return std::ranges::count(kGoEntries, name) != 0;
  });
}

// The compiler puts it just before pthread_create, which is exported.
bool returns_to_thread_entry(Binary& binary, ElfAddress return_address) {
  constexpr uint64_t kLongestEntry = 2048;
  constexpr std::array kCreator = {"pthread_create"sv};
  const SymbolTable& symbols = binary.symbols();
  if (binary.file().machine().idioms || !symbols.at(return_address - 1).empty()) return false;
  const auto next = std::ranges::upper_bound(symbols.all(), return_address, {},
                                             [](const Symbol& one) { return one.range.begin; });
  return next != symbols.all().end() && next->range.begin - return_address < kLongestEntry &&
         has_name(symbols.at(next->range.begin), kCreator);
}

// The start-up code makes other indirect calls, but hands the result of only this one to exit().
// In a stripped libc it has no name.
bool returns_from_main(ModuleCode& code, ElfAddress return_address) {
  std::optional<Instruction> next = decode_instruction(code.file(), return_address);
  if (next && next->flow == Flow::kNext) next = decode_instruction(code.file(), next->end());
  if (!next || next->flow != Flow::kCall || !has_name(code.routine_at(next->target), kExit))
    return false;
  const Routine* caller = code.routine_at(return_address);
  const bool in_start_up = caller == nullptr || caller->names.empty()
                               ? !code.linkage().exported(kStartUp.front()).empty()
                               : has_name(caller, kStartUp);
  return in_start_up && follows_call(code.file(), return_address);
}

// A broken chain of frame pointers may also turn up a pointer to some function. The difference is
// that a fiber's entry never returns.
bool is_planted_return(ModuleCode& code, ElfAddress return_address) {
  Routine* routine = code.routine_at(return_address);
  return routine != nullptr && routine->range.begin == return_address &&
         !follows_call(code.file(), return_address) &&
         (has_name(routine, kFiberEntries) || code.never_leaves(*routine)) &&
         code.frame_at(return_address) != FrameKind::kSignal;
}

Routine* find_main(ModuleCode& code) {
  const std::vector<Symbol>& symbols = code.binary().symbols().all();
  const auto main = std::ranges::find(symbols, kMain.front(), &Symbol::name);
  return main != symbols.end() ? code.routine_at(main->range.begin) : nullptr;
}

}  // namespace inlinegrind
