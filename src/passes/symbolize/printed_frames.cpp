// Several lines with one address are either inlined functions, printed under the outer function's
// name, or real recursion. Inlining gives a multiple of the number of frames that the binary has
// there, and recursion does so only by chance. The whole text was printed one way, so each module's
// runs of lines vote, and a run that does not fit counts for far more than one that does. Repair
// took the lines for recursion, so the frames that it restored between them are removed too.
#include "passes/symbolize/printed_frames.h"

#include <algorithm>

#include "base/containers/range_map.h"
#include "base/text/wording.h"
#include "binary/symbols/jit_symbols.h"
#include "model/profile_builder.h"
#include "names/names.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {
namespace {

std::string_view last_identifier(std::string_view comparable) {
  return comparable.substr(comparable.rfind(':') + 1);
}

RuntimeAddress address_meant(const Location& location) {
  return RuntimeAddress(location.meant_offset().value());
}

std::vector<FrameId> name_from_map(Profile& profile, std::string_view map, ModuleId owner,
                                   std::span<const LocationId> locations, size_t& reused) {
  struct Name {
    std::string_view text;
    bool replaced_another = false;
  };
  RangeMap<RuntimeAddress, Name> names;
  for (const JitCode& code : parse_perf_map(map)) {
    Name name{code.name};
    names.for_each(code.start, code.start + code.size, [&](const Name& old) {
      name.replaced_another =
          name.replaced_another || old.replaced_another || old.text != code.name;
    });
    names.assign(code.start, code.start + code.size, name);
  }
  std::vector<FrameId> frames(locations.size());
  for (size_t index = 0; index < locations.size(); ++index) {
    const Name* name = names.find(address_meant(profile.locations[locations[index]]));
    if (name == nullptr) continue;
    reused += name->replaced_another ? 1 : 0;
    for (const std::string_view function : split_jit_inline_chain(name->text)) {
      frames[index] = profile.named_frame(owner, function, frames[index]);
    }
  }
  return frames;
}

constexpr int64_t kMisfitVotes = 8;

/// Neighbours on a stack that were printed with one address.
struct SameAddressRun {
  LocationId innermost;
  size_t lines = 0;
  /// How many frames the binary has at the address.
  size_t frames = 0;

  bool is_expanded() const { return frames > 1 && lines % frames == 0; }
};

class RunFinder {
 public:
  RunFinder(const Profile& profile, const IdVector<LocationId, PrintedAs>& printed)
      : profile_(profile), printed_(printed) {}

  /// The recorded caller, if it was printed with the same address.
  StackId repeated_caller(const StackNode& node) const {
    if (printed_[node.location].lines == 0) return {};
    StackId above = node.caller;
    while (above && profile_.locations[profile_.stacks[above].location].is_restored)
      above = profile_.stacks[above].caller;
    if (!above) return {};
    const LocationId caller = profile_.stacks[above].location;
    const bool repeats =
        printed_[caller].address == printed_[node.location].address &&
        profile_.locations[caller].module == profile_.locations[node.location].module;
    return repeats ? above : StackId();
  }

  /// Moves `stack` past the run at its leaf.
  SameAddressRun take_run(StackId& stack) const {
    SameAddressRun run{profile_.stacks[stack].location};
    run.frames = profile_.depth_of(profile_.locations[run.innermost].frame);
    for (StackId line = stack; line; line = repeated_caller(profile_.stacks[line])) {
      run.lines += printed_[profile_.stacks[line].location].lines;
      stack = profile_.stacks[line].caller;
    }
    const size_t listed = run.frames + printed_[run.innermost].joined_frames;
    if (run.lines % listed == 0) run.frames = listed;
    return run;
  }

 private:
  const Profile& profile_;
  const IdVector<LocationId, PrintedAs>& printed_;
};

}  // namespace

bool is_printed_function(const Profile& profile, const Location& location,
                         const Resolution& resolution, Binary& binary) {
  if (resolution.frames.empty()) return false;
  const std::string printed = comparable_name(profile.name_of(profile.outer_function(location)));
  return last_identifier(printed) ==
             last_identifier(comparable_name(resolution.frames[0].function->name)) ||
         SymbolMatcher(binary.symbols()).matches(binary.symbols().at(resolution.address), printed);
}

bool printed_says_more(const Profile& profile, const Location& location,
                       const Resolution& resolution) {
  if (!location.frame || resolution.frames.size() > 1 || resolution.frames[0].line != 0)
    return false;
  return profile.frames[location.frame].inlined_into || profile.frames[location.frame].line != 0;
}

std::vector<FrameId> name_fileless_code(Profile& profile, BinaryStore& binaries,
                                        Diagnostics& diagnostics, ModuleId module, ModuleId owner,
                                        std::span<const LocationId> locations) {
  const Module& recorded = profile.modules()[module];
  const ModuleKind kind = recorded.kind;
  std::vector<FrameId> frames(locations.size());
  if (locations.empty()) return frames;
  if (kind == ModuleKind::kJit) {
    size_t reused = 0;
    frames = name_from_map(profile, binaries.jit_file(recorded), owner, locations, reused);
    if (reused > 0) {
      diagnostics.note(
          "{}: at {} the code was replaced, and the last name is a guess; a jitdump has the times",
          recorded.path, count_of(reused, "sampled place"));
    }
  } else if (const Kallsyms* kallsyms =
                 is_kernel(kind) ? binaries.kallsyms(recorded.kernel) : nullptr) {
    for (size_t index = 0; index < locations.size(); ++index) {
      const Location& location = profile.locations[locations[index]];
      std::string_view name = kallsyms->name_at(address_meant(location), recorded);
      if (is_kernel_padding(name))
        name = kallsyms->name_at(RuntimeAddress(location.offset.value()), recorded);
      if (!name.empty()) frames[index] = profile.named_frame(owner, demangle(name));
    }
  }
  return frames;
}

void merge_repeated_outer_frames(Profile& profile, const IdVector<LocationId, PrintedAs>& printed) {
  const RunFinder finder(profile, printed);
  if (std::none_of(profile.stacks.begin(), profile.stacks.end(),
                   [&](const StackNode& node) { return bool{finder.repeated_caller(node)}; }))
    return;

  IdVector<ModuleId, int64_t> votes(profile.modules().size());
  for (const Sample& sample : profile.samples()) {
    for (StackId stack = sample.stack; stack;) {
      const SameAddressRun run = finder.take_run(stack);
      if (run.frames > 1 && run.lines > 0)
        votes[profile.locations[run.innermost].module] += run.is_expanded() ? 1 : -kMisfitVotes;
    }
  }
  StackBuilder stacks(profile);
  std::vector<LocationId> kept;
  profile.rewrite_samples([&](const Sample& sample, CostRow) {
    kept.clear();
    for (StackId stack = sample.stack; stack;) {
      StackId at = stack;
      const SameAddressRun run = finder.take_run(stack);
      const bool merges =
          run.lines > 0 && run.is_expanded() && votes[profile.locations[run.innermost].module] > 0;
      for (size_t lines = 0; at != stack; at = profile.stacks[at].caller) {
        const LocationId location = profile.stacks[at].location;
        if (!merges || lines % run.frames == 0) kept.push_back(location);
        lines += printed[location].lines;
      }
    }
    return std::optional(Sample{stacks.intern(kept), sample.labels});
  });
}

}  // namespace inlinegrind
