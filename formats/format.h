#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/input.h"
#include "base/output.h"
#include "binary/binary_store.h"
#include "binary/resolver.h"
#include "model/profile.h"
#include "model/selection.h"
#include "passes/filter.h"
#include "passes/graph/stack_graph.h"
#include "passes/renaming.h"

// What every reader and writer is given.
namespace inlinegrind {

/// A reader adds to `profile`, throws Error for unusable input and warns of what it skips.
struct ReadContext {
  Profile& profile;
  BinaryStore& binaries;
  Diagnostics& diagnostics;
  const Selection& selection;
};

struct FoldedOptions {
  bool mark_inlines = false;
  bool mark_kernel = false;
  bool mark_jit = false;
  bool show_pid = false;
  bool show_tid = false;
  bool show_addresses = false;
  bool show_lines = false;
};

struct WriteOptions {
  /// Where a format shows one event, weigh by its samples rather than their periods.
  bool weigh_samples = false;
  FoldedOptions folded;
  StackGraphOptions graph;
  bool separate_threads = false;
  bool top_down = false;
  double limit_percent = 1;
  std::optional<NamePattern> functions;
  InlineSource inline_source = InlineSource::kAuto;
  bool inlines = true;
  std::vector<SourceMapping> source_map;
};

/// A writer gets a symbolized profile with at least one event.
struct WriteContext {
  const Profile& profile;
  const WriteOptions& options;
  BinaryStore& binaries;
  Diagnostics& diagnostics;

  /// The column for a format that shows only one.
  EventId shown_event() const {
    const EventId event = profile.default_event();
    if (!options.weigh_samples) return event;
    const EventId count = profile.sample_count_of(event);
    if (!count) {
      throw Error("--weight samples cannot be answered: {} has no sample count",
                  profile.events()[event].name);
    }
    return count;
  }
};

}  // namespace inlinegrind
