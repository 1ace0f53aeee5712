// What a format declares of itself, and what its reader and writer are given.
#pragma once

#include <functional>
#include <string_view>

#include "base/diagnostics.h"
#include "base/input.h"
#include "base/options.h"
#include "base/output.h"
#include "base/worker_pool.h"
#include "binary/binary_store.h"
#include "model/profile.h"
#include "model/selection.h"
#include "passes/name_styles.h"
#include "passes/renaming.h"
#include "views/measure.h"

namespace inlinegrind {

class Noise;

/// A reader adds to `profile`, throws Error for unusable input and warns of what it skips.
struct ReadContext {
  Profile& profile;
  BinaryStore& binaries;
  WorkerPool& pool;
  Diagnostics& diagnostics;
  const Selection& selection;
  /// Of the events that the reader adds.
  Side side = Side::kCurrent;
  /// Whether stacks may become other than they were recorded.
  bool repairs = false;
  /// Whether to add the events of elapsed time, from context switches.
  bool wall = false;
  /// Whether OpenMP workers' stacks go under the calls that opened their regions.
  bool joins_workers = false;
  /// The name of a thread that only starts the recorded program, and is no part of the profile.
  std::string_view launcher;
};

/// A writer gets a symbolized profile of one shape, with at least one event.
struct WriteContext {
  const Profile& profile;
  BinaryStore& binaries;
  WorkerPool& pool;
  Diagnostics& diagnostics;
  /// Already applied to the profile. For a writer that asks the binaries more.
  const NamePolicy& names;
  /// The style that the profile's names are in, and what they are in the others.
  NameStyle style = NameStyle::kFull;
  const Spellings& spellings;
  Weight weight = Weight::kPeriod;
  /// Of measure(). Null unless two profiles are compared.
  const Noise* noise = nullptr;
  /// What --mine=DIR names.
  std::span<const std::string> own_directories;

  /// For a format that shows only one event.
  Measure measure() const { return {profile, weight}; }
};

/// What a writer asks of the passes before it.
struct Needs {
  /// A call graph's stacks have to be estimated.
  bool stacks = true;
  /// The readers fill Profile::timeline() of this detail.
  TimeDetail time = TimeDetail::kNone;
  /// Profile::inputs() and Labels::input are filled.
  bool inputs = false;
  /// The diagnostics have every loss, even under --quiet.
  bool findings = false;
  /// For a page or a picture, whose names are readable unless --names says otherwise.
  bool readable_names = false;
};

struct Writer {
  std::function<void(const WriteContext&, Output&)> write;
  Needs needs;
};

/// What a reader knows its format by. Formats are tried in this order, the surest first.
enum class Signature : uint8_t { kMagic, kKeyword, kStructure, kLineLayout, kLineEnding };

/// What --open runs.
struct Viewer {
  /// Separated by blanks; the first that is installed is taken.
  std::string_view programs;
  /// What it cannot start without.
  std::string_view needs;
};

struct Format {
  std::string_view name;

  Signature signature = Signature::kMagic;
  /// Whether the first bytes of an input are in this format. Null if it is only written.
  bool (*recognizes)(std::string_view head) = nullptr;
  void (*read)(Input& input, const ReadContext& context) = nullptr;

  /// Null if the format is only read. Throws UsageError.
  Writer (*configure)(const OptionValues& options) = nullptr;
  OptionGroup options;
  /// Options that only some formats heed, and that are declared elsewhere. Separated by blanks.
  std::string_view shared_options;
  /// The endings of file names that select it, separated by blanks. --help lists the first kind.
  std::string_view endings;
  std::string_view rarer_endings;
  /// Where it goes without -o, with {} for the input's name. Empty for standard output.
  std::string_view default_path;
  Viewer viewer;
};

}  // namespace inlinegrind
