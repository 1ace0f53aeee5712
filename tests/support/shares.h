#pragma once

// Checks of the shares that a sampled program is known to have. The stacks must be weighed in
// samples (--weight samples), because the number of samples decides how far a share may be off.

#include <cstdint>
#include <string_view>

#include "support/folded.h"

namespace test {

// Checks that `part` of `samples` is the share `expected`, give or take five standard errors.
void check_share(std::uint64_t part, std::uint64_t samples, double expected);

// The same for the samples whose stacks contain `chain`.
void check_share(const Folded& folded, std::string_view chain, double expected);

// For a program that does all its work in `chain`. Checks that nothing but start-up lies outside
// the chain, and that the chain's last function is reached in no other way.
void check_all_work_in(const Folded& folded, std::string_view chain);

}  // namespace test
