// Real code is built with call-frame information, which is then taken away. What is inferred at
// each instruction has to equal what the compiler had said.
#include <doctest/doctest.h>

#include <algorithm>

#include "binary/arch/arch.h"
#include "binary/binary_store.h"
#include "support/needs.h"
#include "support/recording.h"

namespace inlinegrind::inferred_rules_test {

/// Where the rule finds a register, from the frame's start; 0 if it is left as it is.
int32_t slot_of(const UnwindRule& rule, uint8_t number) {
  const auto slots = std::span(rule.slots).first(rule.slot_count);
  const auto slot = std::ranges::find(slots, number, &UnwindRule::Slot::saved_register);
  return slot != slots.end() ? slot->from_cfa : 0;
}

void check_inferred_rules(const std::string& compiler, const std::string& source) {
  test::need_x86_64();
  test::Workspace workspace;
  test::compile(workspace, compiler + " -pthread", source, "described");
  workspace.must("objcopy --strip-all -R .eh_frame -R .eh_frame_hdr described bare");
  Profile profile;
  Diagnostics diagnostics;
  WorkerPool pool(1);
  BinaryStore binaries(true, {}, pool, diagnostics);
  Binary& described =
      *binaries.get(profile, profile.add_module({.path = workspace.path("described")}));
  Binary& bare = *binaries.get(profile, profile.add_module({.path = workspace.path("bare")}));
  size_t compared = 0;
  size_t unknown = 0;
  for (const Symbol& function : described.symbols().all()) {
    if (!function.is_sized || function.name.ends_with("@plt")) continue;
    for (const Instruction& instruction : decode_range(described.file(), function.range)) {
      const std::string_view code = described.file().code_at(instruction.address);
      // Padding never runs.
      if (code.starts_with("\x0f\x1f") || code.starts_with('\x66') || code.starts_with('\x90'))
        continue;
      const auto truth = described.unwind_table().rule_at(instruction.address);
      if (!truth) continue;
      const bool calls = instruction.flow == Flow::kCall;
      const auto rule = kX86_64.unwinding->infer_rule(
          bare, calls ? instruction.end() : instruction.address, calls);
      ++(rule ? compared : unknown);
      if (!rule) continue;
      INFO(compiler, " ", function.name, "+", instruction.address - function.range.begin);
      CHECK(rule->outermost == truth->outermost);
      if (rule->outermost || rule->cfa_register != truth->cfa_register) continue;
      CHECK(rule->cfa_offset == truth->cfa_offset);
      if (calls) CHECK(slot_of(*rule, 6) == slot_of(*truth, 6));
    }
  }
  INFO(compiler, " ", source);
  CHECK(compared > 100);
  CHECK(compared > 5 * unknown);
}

TEST_CASE("inferred rules: equal the compiler's own, in a stripped file") {
  for (const char* compiler : {"gcc -O2", "gcc -Os", "clang -O2"}) {
    for (const char* source : {"libc_paths.c", "scenarios.c", "tail_paths.c"})
      check_inferred_rules(compiler, source);
  }
}

}  // namespace inlinegrind::inferred_rules_test
