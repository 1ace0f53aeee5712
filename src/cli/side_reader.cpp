#include "cli/side_reader.h"

#include <algorithm>
#include <optional>

#include "cli/span_reading.h"
#include "formats/read_input.h"
#include "model/run_outcome.h"
#include "passes/merged_header.h"

namespace inlinegrind {

void SideReader::read_live(const std::function<void()>& read) {
  if (!events_.read(context_.side, read)) throw NoSamples("the recording holds none");
  end_input(kRecordingName);
}

void SideReader::read_each(std::span<const std::string> paths, bool recorded) {
  const auto name_of = [&](const std::string& path) -> std::string {
    if (recorded) return kRecordingName;
    return path == "-" ? "standard input" : path;
  };
  // One of many may well be empty: an idle rank's, or the last file of perf's --switch-output.
  size_t empty_inputs = 0;
  bool has_costs = false;
  RunOutcome outcome;
  std::optional<MergedHeader> header;
  if (paths.size() > 1 && !recorded && context_.side == Side::kCurrent)
    header.emplace(context_.profile.metadata);
  for (const std::string& path : paths) {
    try {
      if (events_.read(context_.side, [&] { read_one(path, name_of(path)); })) has_costs = true;
    } catch (const NoSamples& error) {
      if (++empty_inputs == paths.size()) throw;
      if (!recorded) context_.diagnostics.warn("{}", error.what());
    }
    end_input(name_of(path));
    // Equal comments are kept once, and two inputs may have lost equally many samples.
    outcome.include(RunOutcome::take_from(context_.profile.metadata));
    if (header) header->end_input();
  }
  if (header) header->finish();
  outcome.add_to(context_.profile.metadata);
  if (has_costs) return;
  throw Error("{}: no samples{}", paths.size() == 1 ? name_of(paths[0]) : "the inputs",
              settings_.selection.empty() && !settings_.span ? "" : " match the selection");
}

void SideReader::read_one(const std::string& path, const std::string& name) {
  if (settings_.span) {
    read_span(*settings_.span, path, name, context_, progress_);
  } else {
    read_input(path, name, context_, progress_);
  }
}

void SideReader::end_input(const std::string& name) {
  const auto tells_inputs_apart = [](const OutputRequest& output) {
    return output.writer.needs.inputs;
  };
  if (context_.side == Side::kCurrent && std::ranges::any_of(settings_.outputs, tells_inputs_apart))
    context_.profile.end_input(name);
}

}  // namespace inlinegrind
