#include "formats/common/flat_import.h"

#include <algorithm>
#include <limits>
#include <map>

#include "formats/common/module_notes.h"
#include "model/units.h"

namespace inlinegrind {
namespace {

uint32_t to_line(int64_t line) {
  return static_cast<uint32_t>(std::clamp<int64_t>(line, 0, std::numeric_limits<uint32_t>::max()));
}

/// As pprof merges: the earliest time, the sum of the durations and the longest period.
void merge_metadata(Profile& profile, Metadata from, const FlatTables& tables, bool is_baseline) {
  Metadata& into = profile.metadata;
  std::erase_if(from.comments,
                [](const std::string& comment) { return parse_module_note(comment).has_value(); });
  // Where a profile names no default, pprof shows its last sample type.
  if (from.default_event.empty()) from.default_event = tables.sample_types.back().name;
  if (profile.events().empty()) {
    into = from;
    return;
  }
  for (const std::string& comment : from.comments) into.add_comment(comment);
  if (into.drop_frames.empty()) {
    into.drop_frames = from.drop_frames;
    into.keep_frames = from.keep_frames;
  }
  if (is_baseline) return;
  if (from.time_nanos != 0 && (into.time_nanos == 0 || from.time_nanos < into.time_nanos))
    into.time_nanos = from.time_nanos;
  add_checked(into.duration_nanos, from.duration_nanos);
  if (into.default_event.empty()) into.default_event = from.default_event;
  if (into.period_type.name.empty()) into.period_type = from.period_type;
  if (into.period_type.name != from.period_type.name) return;
  if (const Cost finer = units_per(into.period_type.unit, from.period_type.unit); finer > 1) {
    into.period = multiply_checked(into.period, finer);
    into.period_type = from.period_type;
  }
  const Cost scale = std::max<Cost>(1, units_per(from.period_type.unit, into.period_type.unit));
  into.period = std::max(into.period, multiply_checked(from.period, scale));
}

bool continues(const FlatFunction& function, const FlatFunction& home) {
  return function.start_line == 0 && home.start_line != 0 && function.name == home.name &&
         function.system_name == home.system_name;
}

template <class Value>
Value& entry_of(NumberMap<Value>& map, uint64_t id, std::string_view what) {
  Value& entry = map[id];
  if (!entry.is_defined()) throw Error("{} {} is used but not defined", what, id);
  return entry;
}

template <class Value>
void define(NumberMap<Value>& map, uint64_t id, const Value& value, std::string_view what) {
  if (id == 0 || std::exchange(map[id], value).is_defined())
    throw Error("the id {} of a {} is zero or repeated", id, what);
}

}  // namespace

FlatImport::FlatImport(const FlatTables& tables, ProfileBuilder& builder)
    : profile_(builder.profile()),
      builder_(builder),
      budget_(builder.budget()),
      charged_stacks_(profile_.stacks.size()) {
  if (tables.sample_types.empty()) throw NoSamples("the profile has no sample type");
  Metadata metadata = tables.metadata;
  noted_runs_ = take_run_notes(metadata);
  merge_metadata(profile_, std::move(metadata), tables, builder.is_baseline());
  for (Event type : tables.sample_types) {
    const auto is_repeated = [&] {
      return std::find(events_.begin(), events_.end(), builder.find_event(type.name)) !=
             events_.end();
    };
    if (type.name.empty()) type.name = "value";
    if (is_repeated()) type.name += fmt::format("_{}", events_.size() + 1);
    events_.push_back(builder.add_event(type));
  }
  samples_.emplace(builder, events_);
  add_mappings(tables);
  const FlatFunction* home = nullptr;
  for (const FlatFunction& function : tables.functions) {
    if (home == nullptr || !continues(function, *home)) home = &function;
    define(functions_, function.id, KnownFunction{home, function.filename}, "function");
  }
  for (const FlatLocation& location : tables.locations)
    define(locations_, location.id, KnownLocation{&location}, "location");
}

void FlatImport::add_mappings(const FlatTables& tables) {
  // By path and build id.
  std::map<std::pair<std::string, std::string>, Module> noted;
  for (const std::string& comment : tables.metadata.comments) {
    if (const std::optional<Module> module = parse_module_note(comment)) {
      Module& first = noted.try_emplace({module->path, module->build_id}, *module).first->second;
      first.built_by = earlier_of(first.built_by, module->built_by);
    }
  }
  for (const FlatMapping& mapping : tables.mappings) {
    const Placement placement{RuntimeAddress(mapping.start), mapping.limit - mapping.start,
                              FileOffset(mapping.file_offset)};
    Module module{.path = mapping.filename, .build_id = mapping.build_id};
    if (const auto note = noted.find({module.path, module.build_id}); note != noted.end())
      module = note->second;
    if (!module.stand_in_anchor.empty())
      module.kernel = {module.build_id, "", module.stand_in_anchor, kStandInAnchor};
    if (!module.maps_segment) {
      module.placement = placement;
      module.keeps_placement = true;
    }
    const ModuleId id = module.path.empty() ? kUnknownModule : profile_.add_module(module);
    define(mappings_, mapping.id, KnownMapping{id, placement}, "mapping");
  }
}

void FlatImport::add(const FlatSample& sample) {
  if (sample.values.size() != events_.size()) {
    throw Error("a sample has {} values, but there are {} sample types", sample.values.size(),
                events_.size());
  }
  const Labels labels = labels_of(sample);
  SampleOrigin origin{.pid = labels.pid, .tid = labels.tid};
  if (labels.thread) origin.thread = profile_.strings[labels.thread];
  if (!builder_.selects(origin)) {
    for (size_t column = 0; column < events_.size(); ++column)
      builder_.filter_out(events_[column], sample.values[column]);
    return;
  }
  // The table of costs grows by doubling, and has a column for every event of every input.
  budget_.add_bytes(2 * sizeof(Cost) * profile_.events().size());
  read_stack(sample);
  samples_->add(stack_, profile_.labels.intern(labels), sample.values);
  charge_new_stacks();
}

void FlatImport::finish() {
  samples_->flush();
  charge_new_stacks();
}

void FlatImport::charge_new_stacks() {
  uint64_t frames = 0;
  for (; charged_stacks_ < profile_.stacks.size(); ++charged_stacks_)
    frames += frames_at_[profile_.stacks[StackId(charged_stacks_)].location];
  budget_.add_frames(0, frames);
}

StringId FlatImport::intern(std::string_view text) {
  budget_.add_bytes(text.size());
  return profile_.strings.intern(text);
}

RunId FlatImport::run_numbered(int64_t number) {
  RunId& run = runs_[number];
  check_run_count(runs_.size());
  if (!run) run = builder_.add_run((*noted_runs_)[number]);
  return run;
}

Labels FlatImport::labels_of(const FlatSample& sample) {
  Labels labels;
  for (const FlatLabel& label : sample.labels) {
    const bool is_id = label.text.empty() && label.number == static_cast<int32_t>(label.number);
    if (label.key == kThreadLabel && !label.text.empty() && !labels.thread) {
      labels.thread = intern(label.text);
    } else if (label.key == kProgramLabel && !label.text.empty() && !labels.program) {
      labels.program = intern(label.text);
    } else if (label.key == kArgumentsLabel && !label.text.empty() && !labels.arguments) {
      labels.arguments = intern(label.text);
    } else if (is_id && label.key == kRunLabel && noted_runs_ && !labels.run) {
      labels.run = run_numbered(label.number);
    } else if (is_id && (label.key == kPidLabel || label.key == kTidLabel)) {
      (label.key == kPidLabel ? labels.pid : labels.tid) = static_cast<int32_t>(label.number);
    } else {
      labels.others.push_back(
          {intern(label.key), intern(label.text), label.number, intern(label.unit)});
    }
  }
  if (noted_runs_ && !labels.run)
    throw Error("the file holds several runs, but a sample has no label {}", kRunLabel);
  return labels;
}

void FlatImport::read_stack(const FlatSample& sample) {
  stack_.clear();
  uint64_t frames = 0;
  uint64_t name_bytes = 0;
  for (const uint64_t id : sample.location_ids) {
    KnownLocation& known = entry_of(locations_, id, "location");
    LocationId& location = stack_.empty() ? known.as_leaf : known.as_caller;
    if (!location) {
      location = profile_.locations.intern(convert(known, !stack_.empty()));
      frames_at_.grown_to(location) = static_cast<uint16_t>(known.frames);
    }
    stack_.push_back(location);
    frames += known.frames;
    name_bytes += known.name_bytes;
  }
  if (frames > kMaxStackDepth) {
    throw Error("with its inlined functions, a stack is deeper than the limit of {}",
                kMaxStackDepth);
  }
  budget_.check_room(2 * name_bytes);  // its folded line, as it grows
  budget_.add_frames(frames, 0);
}

Frame FlatImport::frame_of(uint64_t function_id, ModuleId module) {
  KnownFunction& known = entry_of(functions_, function_id, "function");
  const FlatFunction& function = *known.home;
  const std::string_view name = function.name.empty() ? function.system_name : function.name;
  if (std::exchange(known.module, module) == module || name.empty()) return known.frame;
  budget_.add_bytes(function.system_name.size());
  const Function converted{module, intern(name), intern(function.filename),
                           to_line(function.start_line)};
  return known.frame = {profile_.add_function(converted, function.system_name), intern(known.file)};
}

Location FlatImport::convert(KnownLocation& known, bool is_caller) {
  const FlatLocation& flat = *known.flat;
  Location location{.is_folded = flat.is_folded, .is_restored = flat.is_restored};
  if (flat.address != 0) location.offset = FileOffset(flat.address);
  if (flat.mapping_id != 0) {
    const auto& [module, placement] = entry_of(mappings_, flat.mapping_id, "mapping");
    location.module = module;
    const bool has_file = module != kUnknownModule && !is_kernel(profile_.modules()[module].kind);
    if (has_file && flat.address != 0)
      location.offset = placement.offset_of(RuntimeAddress(flat.address));
    // An address this low is in a file loaded at its link-time address, as in our own output.
    if (has_file && flat.address != 0 && !flat.lines.empty() && flat.address >> 32 == 0)
      location.address = ElfAddress(flat.address);
  }
  if (flat.lines.size() > kMaxInlineDepth)
    throw Error("a location has more than {} lines", kMaxInlineDepth);
  known.frames = std::max<uint64_t>(flat.lines.size(), 1);
  known.name_bytes = 0;
  for (auto line = flat.lines.rbegin(); line != flat.lines.rend(); ++line) {
    Frame frame = line->function_id != 0 ? frame_of(line->function_id, location.module) : Frame();
    if (!frame.function) continue;
    frame.line = to_line(line->line);
    frame.column = to_line(line->column);
    frame.inlined_into = location.frame;
    location.frame = profile_.frames.intern(frame);
    known.name_bytes += profile_.name_of(frame.function).size();
  }
  location.naming = location.frame ? Naming::kFinal : Naming::kNone;
  // A caller's address is the return address or one less. One byte back is in the call either way.
  location.is_return = is_caller && !location.frame && location.offset.known();
  return location;
}

}  // namespace inlinegrind
