#pragma once

#include "formats/format.h"

// LLVM's sample profile as text, from which clang and rustc optimize.
namespace inlinegrind {

Writer configure_llvm_profile(const OptionValues& options);

inline const Format kLlvmProfileFormat{
    .name = "llvm-profile",
    .configure = configure_llvm_profile,
    .writer_options = {"Profiles for compilers", {&option::kModule}},
    .default_path = "{}.prof",
};

}  // namespace inlinegrind
