#pragma once

#include <array>

#include "formats/format.h"

// The format of Valgrind's callgrind and of KCachegrind.
namespace inlinegrind {

bool is_callgrind(std::string_view head);
void read_callgrind(Input& input, const ReadContext& context);
Writer configure_callgrind(const OptionValues& options);

/// Each kind of name has its own numbering in "(7) name".
enum class NameKind : uint8_t { kObject, kFile, kFunction };

/// What --mark-inlines puts before a function that is always inlined, and one that is at times.
/// KCachegrind's graph cuts long names at their end. Stored files hold these spellings.
constexpr std::string_view kInlinedMark = "[i] ";
constexpr std::string_view kPartlyInlinedMark = "[i*] ";

enum class RecursionMode : uint8_t { kStandIns, kCycles };

namespace option {
inline constexpr std::array<std::string_view, 2> kRecursionWords = {"stand-ins", "cycles"};
inline constexpr ChoiceOption<RecursionMode> kRecursion(
    "recursion", "MODE", kRecursionWords,
    "With cycles, write recursive calls as plain edges in place of stand-ins.");
inline constexpr Switch kSeparateThreads("separate-threads", "Write a part for each thread.");
inline constexpr CountOption kSeparateCallers("separate-callers", "N", {0, 1000},
                                              "Tell functions apart by their N nearest callers.");
}  // namespace option

inline const Format kCallgrindFormat{
    .name = "callgrind",
    .input_title = "callgrind.out",
    .signature = Signature::kKeyword,
    .recognizes = is_callgrind,
    .read = read_callgrind,
    .configure = configure_callgrind,
    .writer_options = {"Callgrind output",
                       {&option::kRecursion, &option::kSeparateThreads, &option::kSeparateCallers}},
    .shared_options = {&option::kMarkInlines},
    // KCachegrind also loads every file whose name extends the one it is given. "{}" has no dot, so
    // no default name is a prefix of another, and none is the name of its own input.
    .default_path = "callgrind.out.inlined.{}.cg",
    .viewer = {{"kcachegrind", "qcachegrind"}, "a display and a D-Bus session"},
};

}  // namespace inlinegrind
