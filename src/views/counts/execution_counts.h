// How often each instruction ran, and where its calls and jumps went: what compilers and BOLT
// optimize from.
#pragma once

#include "base/diagnostics.h"
#include "views/counts/counted_files.h"

namespace inlinegrind {

enum class CountSource : uint8_t { kValgrind, kBranchRecords, kSamples };

CountSource count_source(const Profile& profile);

/// How many samples a unit of counted_event() stands for. If they were not counted, all its cost is
/// taken for a million.
double samples_per_cost(const Profile& profile);

/// Fills in the functions of each file that can be used, and rejects one whose instructions are not
/// where the profile has costs. Only with Profile::jumps() do conditional jumps get their targets.
void count_executions(const Profile& profile, CountedFiles& files);

/// Warns if `files` have too few samples to optimize from, or if Valgrind collected no jumps.
/// Returns what the counts come from, as in "31,200 samples".
std::string review_counts(const Profile& profile, const CountedFiles& files,
                          Diagnostics& diagnostics);

}  // namespace inlinegrind
