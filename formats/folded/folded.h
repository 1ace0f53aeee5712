#pragma once

#include "formats/format.h"

// One line a stack, as flamegraph.pl reads them.
namespace inlinegrind {

bool is_folded(std::string_view head);
void read_folded(Input& input, const ReadContext& context);
Writer configure_folded(const OptionValues& options);

namespace option {
inline constexpr Switch kKernel("kernel", "End kernel frames in _[k].");
inline constexpr Switch kJit("jit", "End frames of generated code in _[j].");
inline constexpr Switch kAll("all", "Both --kernel and --jit.");
inline constexpr Switch kPid("pid", "Add the process id to the thread's name.");
inline constexpr Switch kTid("tid", "Add the process and thread ids to the thread's name.");
inline constexpr Switch kAddrs("addrs", "Show the addresses of unresolved frames.");
inline constexpr Switch kContext("context", "Add :file:line to each frame.");
inline constexpr Switch kSrcline("srcline", "The same as --context.");
}  // namespace option

inline const Format kFoldedFormat{
    .name = "folded",
    .input_title = "folded stacks",
    .signature = Signature::kLineEnding,
    .recognizes = is_folded,
    .read = read_folded,
    .configure = configure_folded,
    .writer_options = {"Folded output",
                       {&option::kMarkInlines, &option::kKernel, &option::kJit, &option::kAll,
                        &option::kPid, &option::kTid, &option::kAddrs, &option::kContext,
                        &option::kSrcline}},
    .shared_options = {&option::kWeight},
    .endings = {".folded"},
    .rarer_endings = {".collapsed"},
};

}  // namespace inlinegrind
