#include "formats/common/flat_export.h"

#include <algorithm>

#include "base/text/text.h"
#include "formats/common/module_notes.h"
#include "formats/common/run_notes.h"
#include "model/stack_walk.h"

namespace inlinegrind {
namespace {

/// For each sample, the next that differs only in its input. The tables show such samples as one.
IdVector<SampleId, SampleId> link_across_inputs(const Profile& profile) {
  IdVector<SampleId, SampleId> next(profile.samples().size());
  if (profile.inputs().empty()) return next;
  Interner<LabelsId, Labels> threads;
  absl::flat_hash_map<Sample, SampleId> latest;
  for (const SampleId id : profile.samples().ids()) {
    Labels labels = profile.labels[profile.samples()[id].labels];
    labels.input = {};
    const Sample merged{profile.samples()[id].stack, threads.intern(labels)};
    if (const SampleId before = std::exchange(latest[merged], id)) next[before] = id;
  }
  return next;
}

}  // namespace

FlatExport::FlatExport(const Profile& profile)
    : profile_(profile), location_ids_(profile.locations.size()) {
  tables_.metadata = profile.metadata;
  add_run_notes(tables_.metadata);
  tables_.metadata.default_event = profile.events()[profile.default_event()].name;
  for (const Event& event : profile.events()) {
    if (!event.is_baseline())
      tables_.sample_types.push_back({event.name, event.unit.empty() ? "count" : event.unit});
  }
  ReachedStacks sampled(profile.stacks);
  for (const Sample& sample : profile.samples())
    sampled.add(sample.stack, [&](const StackNode& node) { add_location(node.location); });
  std::vector<LocationId> written;
  for (const LocationId id : location_ids_.ids()) {
    if (location_ids_[id] != 0) written.push_back(id);
  }
  for (std::string& note : notes_on_modules(profile, written))
    tables_.metadata.comments.push_back(std::move(note));
  order_functions();
  order_mappings();
}

void FlatExport::add_location(LocationId id) {
  if (location_ids_[id] != 0) return;
  const Location& location = profile_.locations[id];
  const Module& module = profile_.modules()[location.module];
  const uint64_t offset =
      location.offset.known() ? location.offset.value() : location.shown_address();
  const Placement& placement = module.placement;
  // The kernel's placement is where it was loaded, and its offsets are the addresses to show.
  const bool in_kernel = is_kernel(module.kind);
  const bool placed =
      !in_kernel && module.keeps_placement && offset - placement.offset.value() < placement.size;
  uint64_t address = in_kernel ? offset : location.shown_address();
  if (placed) address = placement.start.value() + (offset - placement.offset.value());

  const auto [entry, is_new] = distinct_locations_.try_emplace(
      {location.module, address, location.frame, location.is_folded, location.is_restored},
      tables_.locations.size() + 1);
  location_ids_[id] = entry->second;
  if (!is_new) return;
  FlatLocation& flat =
      tables_.locations.emplace_back(FlatLocation{.id = entry->second,
                                                  .address = address,
                                                  .is_folded = location.is_folded,
                                                  .is_restored = location.is_restored});
  for (FrameId at = location.frame; at; at = profile_.frames[at].inlined_into) {
    const Frame& frame = profile_.frames[at];
    if (!profile_.functions[frame.function].is_unresolved())
      flat.lines.push_back({add_function(frame.function, frame.file), frame.line, frame.column});
  }
  if (location.module == kUnknownModule) return;

  // One mapping for each distance between addresses and offsets, which is one for each segment.
  const auto [known, inserted] =
      mapping_ids_.try_emplace({location.module, address - offset}, tables_.mappings.size() + 1);
  flat.mapping_id = known->second;
  if (inserted) {
    tables_.mappings.push_back(
        {known->second, address, address, offset, module.path, module.build_id});
    if (placed) {
      tables_.mappings.back() = {known->second,
                                 placement.start.value(),
                                 placement.start.value() + placement.size,
                                 placement.offset.value(),
                                 module.path,
                                 module.build_id};
    }
  }
  FlatMapping& mapping = tables_.mappings[known->second - 1];
  const uint64_t page = address - std::min(address % kPageSize, offset);
  if (!placed && page < mapping.start) {
    mapping.file_offset -= mapping.start - page;
    mapping.start = page;
  }
  mapping.limit = std::max(mapping.limit, placed ? 0 : std::max(address + 1, page + kPageSize));
  // These keep pprof from naming the addresses again, in its own way.
  mapping.has_functions = mapping.has_inline_frames = mapping.has_functions || !flat.lines.empty();
  mapping.has_filenames = mapping.has_line_numbers =
      mapping.has_filenames || profile_.frames[location.frame].line != 0;
}

uint64_t FlatExport::add_function(FunctionId id, StringId file) {
  if (const auto known = function_ids_.find({id, file}); known != function_ids_.end())
    return known->second;
  const Function& function = profile_.functions[id];
  const uint64_t next = tables_.functions.size() + 1;
  const bool is_elsewhere = function.line != 0 && file != function.file;
  function_ids_[{id, file}] = next;
  // The [truncated] mark's linkage name is meant only for folded-stacks output.
  const std::string_view system_name =
      function.kind == FunctionKind::kTruncation ? kTruncatedName : profile_.linkage_name_of(id);
  tables_.functions.push_back({next, profile_.name_of(id), system_name, profile_.strings[file],
                               is_elsewhere ? 0 : function.line});
  if (is_elsewhere) {
    const uint64_t home = add_function(id, function.file);
    homes_[next] = home;
  }
  return next;
}

void FlatExport::order_functions() {
  std::ranges::sort(tables_.functions, {}, [&](const FlatFunction& function) {
    const auto home = homes_.find(function.id);
    return home != homes_.end() ? std::pair(home->second, function.id)
                                : std::pair(function.id, uint64_t{0});
  });
}

/// pprof takes the first mapping for the main program.
void FlatExport::order_mappings() {
  std::stable_partition(
      tables_.mappings.begin(), tables_.mappings.end(),
      [](const FlatMapping& mapping) { return may_be_program(mapping.filename); });
}

void FlatExport::set_labels(const Labels& labels, FlatSample& flat) const {
  const auto add_text = [&](std::string_view key, StringId text) {
    if (text && text != kEmptyString) flat.labels.push_back({key, profile_.strings[text]});
  };
  flat.labels.clear();
  add_text(kThreadLabel, labels.thread);
  if (labels.pid) flat.labels.push_back({.key = kPidLabel, .number = *labels.pid});
  if (labels.tid) flat.labels.push_back({.key = kTidLabel, .number = *labels.tid});
  add_text(kProgramLabel, labels.program);
  add_text(kArgumentsLabel, labels.arguments);
  if (labels.run && !profile_.metadata.runs.empty())
    flat.labels.push_back({.key = kRunLabel, .number = int64_t{labels.run.index()} + 1});
  for (const Label& label : labels.others) {
    flat.labels.push_back({profile_.strings[label.name], profile_.strings[label.text], label.number,
                           profile_.strings[label.unit]});
  }
}

void FlatExport::for_each_sample(const std::function<void(const FlatSample&)>& visit) const {
  std::vector<std::pair<EventId, EventId>> columns;
  for (const EventId event : profile_.events().ids()) {
    if (!profile_.events()[event].is_baseline())
      columns.emplace_back(event, profile_.events().baseline_of(event));
  }
  // A run of which the filters left nothing still counts, so it gets an empty sample.
  size_t runs_begun = 0;
  const auto mark_runs_before = [&](size_t run) {
    for (; runs_begun < std::min(run, profile_.metadata.runs.size()); ++runs_begun) {
      FlatSample empty{.values = std::vector<int64_t>(columns.size())};
      set_labels({.run = RunId(runs_begun)}, empty);
      visit(empty);
    }
  };
  FlatSample flat;
  const IdVector<SampleId, SampleId> next = link_across_inputs(profile_);
  IdVector<SampleId, bool> written(next.size());
  for (const SampleId id : profile_.samples().ids()) {
    prefetch_stacks(profile_, id);
    flat.values.assign(columns.size(), 0);
    for (SampleId part = id; part && !written[part]; part = next[part]) {
      written[part] = true;
      for (size_t column = 0; column < columns.size(); ++column) {
        const auto& [event, baseline] = columns[column];
        add_checked(flat.values[column], profile_.cost(part, event));
        if (baseline) add_checked(flat.values[column], -profile_.cost(part, baseline));
      }
    }
    if (std::all_of(flat.values.begin(), flat.values.end(),
                    [](int64_t value) { return value == 0; }))
      continue;

    const Sample& sample = profile_.samples()[id];
    flat.location_ids.clear();
    for (StackId stack = sample.stack; stack; stack = profile_.stacks[stack].caller) {
      flat.location_ids.push_back(location_ids_[profile_.stacks[stack].location]);
    }
    const Labels& labels = profile_.labels[sample.labels];
    if (labels.run) {
      mark_runs_before(labels.run.index());
      runs_begun = std::max<size_t>(runs_begun, labels.run.index() + size_t{1});
    }
    set_labels(labels, flat);
    visit(flat);
  }
  mark_runs_before(profile_.metadata.runs.size());
}

}  // namespace inlinegrind
