// Feeds one of the decoders of what binaries and JIT compilers hold, or the parser of names.
#include <cstdlib>
#include <map>
#include <set>

#include "base/text/text.h"
#include "binary/arch/arm_unwind_index.h"
#include "binary/dwarf/line_table.h"
#include "binary/symbols/build_notes.h"
#include "binary/symbols/jit_symbols.h"
#include "binary/symbols/pseudo_probes.h"
#include "names/names.h"
#include "names/readable/readable_names.h"

namespace inlinegrind {
namespace {

constexpr ElfRange kFuzzedCode{ElfAddress(0x1000), ElfAddress(0x2000)};

void fuzz_lines(std::string_view bytes) {
  LineTable table({bytes, bytes, bytes, bytes.size() % 16 == 15}, 0, "/build");
  std::vector<ElfAddress> addresses;
  for (ElfAddress at = kFuzzedCode.begin; at < kFuzzedCode.end; at = at + 61)
    addresses.push_back(at);
  const std::vector<LineRow> rows =
      table.rows_at(addresses, [](ElfAddress at) { return at >= kFuzzedCode.begin; });
  for (size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].address.known() && rows[index].address > addresses[index]) std::abort();
    table.file(rows[index].file);
  }
}

/// The bytes are the length of the descriptions, the descriptions, and the probes.
void fuzz_probes(std::string_view bytes) {
  SymbolTable symbols;
  symbols.add({kFuzzedCode, "main"});
  symbols.finish();
  ByteCursor in(bytes);
  const ByteCursor descriptions = in.take(in.u16());
  const PseudoProbes probes(in, descriptions, symbols);
  for (ElfAddress at = kFuzzedCode.begin; at < kFuzzedCode.end; at = at + 253)
    probes.context_at(at, kFuzzedCode);
}

void fuzz_notes(std::string_view bytes) {
  BuildNotes({.strings = bytes, .command_lines = bytes})
      .flags_of(kFuzzedCode.begin, "main", bytes, "x.c");
  BuildNotes({{ByteCursor(bytes)}, bytes.size() % 8 == 0})
      .flags_of(kFuzzedCode.begin, "main", "", "");
}

void fuzz_jit(std::string_view bytes) {
  parse_perf_map(bytes);
  parse_jitdump(bytes);
}

/// The bytes serve as the index, as the table after it, and as instructions.
void fuzz_exidx(std::string_view bytes) {
  const ArmUnwindIndex index{kFuzzedCode.end, bytes, kFuzzedCode.end + 8, bytes};
  for (ElfAddress at = kFuzzedCode.begin; at < kFuzzedCode.end; at = at + 509)
    arm_unwind_rule(index.instructions_at(at).value_or(""), true);
  const std::optional<UnwindRule> whole = arm_unwind_rule(bytes, true);
  const std::optional<UnwindRule> staged = arm_unwind_rule(bytes, false);
  if (whole.has_value() != staged.has_value()) std::abort();
  if (whole && (staged->stages.front() != *whole || !staged->stages.back().return_in_register))
    std::abort();
}

/// A name a line. Different ones must stay different.
void fuzz_names(std::string_view bytes) {
  std::set<std::string_view> distinct;
  while (!bytes.empty()) distinct.insert(take_line(bytes));
  std::vector<DeclaredName> functions;
  for (const std::string_view name : distinct) {
    functions.push_back({name, static_cast<uint32_t>(name.size() % 3)});
    short_name(name);
    stable_name(name);
  }
  const std::vector<std::string> names = readable_names(functions);
  if (std::set(names.begin(), names.end()).size() != distinct.size()) std::abort();
}

}  // namespace
}  // namespace inlinegrind

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace inlinegrind;
  static const auto decode =
      std::map<std::string, void (*)(std::string_view)>{
          {"lines", fuzz_lines}, {"probes", fuzz_probes}, {"notes", fuzz_notes},
          {"exidx", fuzz_exidx}, {"names", fuzz_names},   {"jit", fuzz_jit}}
          .at(std::getenv("FUZZ_TARGET"));
  try {
    decode({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
