// What a format declares of itself, and what its reader and writer are given.
#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/io/input.h"
#include "base/io/output.h"
#include "base/options.h"
#include "base/process/worker_pool.h"
#include "binary/binary_store.h"
#include "model/profile.h"
#include "model/profile_builder.h"
#include "passes/renaming.h"
#include "replay/stream/sample_stream.h"
#include "views/measure.h"

namespace inlinegrind {

class Noise;
struct ArcTree;

/// The options that several formats heed.
namespace option {
inline constexpr std::array<std::string_view, 2> kWeightWords = {"period", "samples"};
inline constexpr ChoiceOption<Weight> kWeight(
    "weight", "WEIGHT", kWeightWords,
    "What folded stacks, reports, listings and pictures add up, and a page starts with; the "
    "default is the period.");
inline constexpr Switch kMarkInlines(
    "mark-inlines",
    "End inlined frames in _[i]. In callgrind output, start inlined functions with [i], as --open "
    "does unasked.");
inline constexpr PercentOption kLimit("limit",
                                      "Leave out of the report what costs less; the default is 1.");
inline constexpr TextOption kModule("module", "REGEX",
                                    "The executables and libraries that a profile for a compiler "
                                    "or for BOLT covers; the default is your own.");
}  // namespace option

/// What a reader is given. It adds events and costs through `builder`, throws Error for input that
/// it cannot use, and warns of what it skips.
struct ReadContext {
  ProfileBuilder& builder;
  BinaryStore& binaries;
  WorkerPool& pool;
  Diagnostics& diagnostics;
  /// The command line, for the options that the reader's format declares.
  const OptionValues& options;
  /// For the readers of perf's samples.
  ReplayOptions replay;
  /// The builder's profile, to which a reader adds modules, functions and stacks.
  Profile& profile = builder.profile();

  /// Opens the chain of stages that perf's samples pass. Only a reader that `unwinds` has the stack
  /// pointers by which cut-off stacks are joined.
  std::unique_ptr<SampleSink> open_stream(const std::string& input, bool unwinds) const {
    return open_sample_stream({builder, binaries, diagnostics, input, replay.wall,
                               unwinds && replay.repairs, replay.joins_workers});
  }
};

/// A writer gets a symbolized profile of one shape, with at least one event.
struct WriteContext {
  const Profile& profile;
  BinaryStore& binaries;
  WorkerPool& pool;
  Diagnostics& diagnostics;
  /// The profile's frames follow this already. A writer that resolves further addresses applies it.
  const NamePolicy& names;
  /// The style that the profile's names are in, and what they are in the others.
  NameStyle style = NameStyle::kFull;
  const Spellings& spellings;
  Weight weight = Weight::kPeriod;
  /// The noise of measure(). It is null unless two profiles are compared.
  const Noise* noise = nullptr;
  /// What --mine=DIR names.
  std::span<const std::string> own_directories;
  /// For a writer that needs arcs: the call graph that the profile's stacks were estimated from.
  /// Null if the input had stacks, or if a pass has changed the estimated ones.
  const ArcTree* arcs = nullptr;
  /// --open will show this output.
  bool is_opened = false;

  /// For a format that shows only one event.
  Measure measure() const { return {profile, weight}; }
};

/// What a writer asks of the passes before it.
struct Needs {
  /// The format cannot show a call graph's arcs, so stacks have to be estimated from them.
  bool stacks = true;
  /// Beside the estimated stacks it shows the arcs, so it says itself what is estimated.
  bool arcs = false;
  /// The readers fill Profile::timeline() of this detail.
  TimeDetail time = TimeDetail::kNone;
  /// Profile::inputs() and Labels::input are filled.
  bool inputs = false;
  /// The diagnostics have every loss, even under --quiet.
  bool losses = false;
  /// For a page or a picture, whose names are readable unless --names says otherwise.
  bool readable_names = false;
  /// The format keeps several runs apart, or adds them up. Any other is given their mean.
  bool runs = false;
  /// The output says how often each instruction ran. So costs must stay where they were measured,
  /// and a recording has to take many samples.
  bool execution_counts = false;
};

struct Writer {
  std::function<void(const WriteContext&, Output&)> write;
  Needs needs;
};

/// The kind of evidence by which a format is recognized: a magic number, a keyword, a structure
/// that parses, the columns of its lines, or just how they end. Formats are tried in this order.
enum class Signature : uint8_t { kMagic, kKeyword, kStructure, kLineLayout, kLineEnding };

/// What --open runs.
struct Viewer {
  /// The first that is installed is taken.
  std::vector<std::string_view> programs;
  /// What it needs in order to start, for the message if it fails.
  std::string_view needs;
};

struct Format {
  std::string_view name;

  /// What messages and --help call an input in this format.
  std::string_view input_title;
  Signature signature = Signature::kMagic;
  /// Whether the first bytes of an input are in this format. Null if it is only written.
  bool (*recognizes)(std::string_view head) = nullptr;
  void (*read)(Input& input, const ReadContext& context) = nullptr;
  /// The reader finds their values in ReadContext::options.
  OptionGroup reader_options;

  /// Null if the format is only read. Throws UsageError.
  Writer (*configure)(const OptionValues& options) = nullptr;
  OptionGroup writer_options;
  /// Further options that the writer heeds, which --help lists elsewhere.
  std::vector<const Option*> shared_options;
  /// The endings of file names that select this format. --help lists only the first kind.
  std::vector<std::string_view> endings;
  std::vector<std::string_view> rarer_endings;
  /// Where it goes without -o, with {} for the input's name. Empty for standard output.
  std::string_view default_path;
  Viewer viewer;
};

}  // namespace inlinegrind
