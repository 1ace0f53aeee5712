#include "passes/tables/flat_import.h"

#include <algorithm>
#include <limits>

namespace inlinegrind {
namespace {

uint32_t to_line(int64_t line) {
  return static_cast<uint32_t>(std::clamp<int64_t>(line, 0, std::numeric_limits<uint32_t>::max()));
}

/// As pprof merges: the earliest time, the sum of the durations and the longest period.
void merge_metadata(Profile& profile, const FlatTables& tables, Side side) {
  Metadata& into = profile.metadata;
  const Metadata& from = tables.metadata;
  if (profile.events().empty()) {
    into = from;
    // Where a profile names no default, pprof shows its last sample type.
    if (into.default_event.empty()) into.default_event = tables.sample_types.back().name;
    return;
  }
  for (const std::string& comment : from.comments) into.add_comment(comment);
  if (side == Side::kBaseline) return;
  if (from.time_nanos != 0 && (into.time_nanos == 0 || from.time_nanos < into.time_nanos))
    into.time_nanos = from.time_nanos;
  add_checked(into.duration_nanos, from.duration_nanos);
  if (into.period_type.name.empty()) into.period_type = from.period_type;
  if (into.period_type.name == from.period_type.name)
    into.period = std::max(into.period, from.period);
}

bool continues(const FlatFunction& function, const FlatFunction& home) {
  return function.start_line == 0 && home.start_line != 0 && function.name == home.name &&
         function.system_name == home.system_name;
}

template <class Map>
auto& entry_of(Map& map, uint64_t id, std::string_view what) {
  const auto found = map.find(id);
  if (found == map.end()) throw Error("{} {} is used but not defined", what, id);
  return found->second;
}

template <class Map, class Value>
void define(Map& map, uint64_t id, Value value, std::string_view what) {
  if (id == 0 || !map.try_emplace(id, std::move(value)).second)
    throw Error("the id {} of a {} is zero or repeated", id, what);
}

}  // namespace

FlatImport::FlatImport(const FlatTables& tables, Profile& profile, const Selection& selection,
                       Side side)
    : profile_(profile), selection_(selection), stacks_(profile) {
  if (tables.sample_types.empty()) throw NoSamples("the profile has no sample type");
  merge_metadata(profile, tables, side);
  for (Event type : tables.sample_types) {
    const auto is_repeated = [&] {
      return std::find(events_.begin(), events_.end(), profile.events().find(type.name, side)) !=
             events_.end();
    };
    type.side = side;
    if (type.name.empty()) type.name = "value";
    if (is_repeated()) type.name += fmt::format("_{}", events_.size() + 1);
    events_.push_back(profile.add_event(type));
  }
  for (const FlatMapping& mapping : tables.mappings) {
    const Placement placement{RuntimeAddress(mapping.start), mapping.limit - mapping.start,
                              FileOffset(mapping.file_offset)};
    const ModuleId module = mapping.filename.empty()
                                ? kUnknownModule
                                : profile.add_module({.path = mapping.filename,
                                                      .build_id = mapping.build_id,
                                                      .placement = placement,
                                                      .keeps_placement = true});
    define(mappings_, mapping.id, std::pair(module, placement), "mapping");
  }
  const FlatFunction* home = nullptr;
  for (const FlatFunction& function : tables.functions) {
    if (home == nullptr || !continues(function, *home)) home = &function;
    define(functions_, function.id, KnownFunction{home, function.filename}, "function");
  }
  for (const FlatLocation& location : tables.locations)
    define(locations_, location.id, KnownLocation{&location}, "location");
}

void FlatImport::add(const FlatSample& sample) {
  if (sample.values.size() != events_.size()) {
    throw Error("a sample has {} values, but there are {} sample types", sample.values.size(),
                events_.size());
  }
  const Labels labels = labels_of(sample);
  SampleOrigin origin{.pid = labels.pid, .tid = labels.tid};
  if (labels.thread) origin.thread = profile_.strings[labels.thread];
  if (!selection_.accepts(origin)) return;
  stack_.clear();
  for (const uint64_t id : sample.location_ids) stack_.push_back(location_of(id, !stack_.empty()));
  const SampleId added =
      profile_.add_sample({stacks_.intern(stack_), profile_.labels.intern(labels)});
  for (size_t column = 0; column < events_.size(); ++column)
    profile_.add_cost(added, events_[column], sample.values[column]);
}

Labels FlatImport::labels_of(const FlatSample& sample) {
  Labels labels;
  for (const FlatLabel& label : sample.labels) {
    const bool is_id = label.text.empty() && label.number == static_cast<int32_t>(label.number);
    if (label.key == kThreadLabel && !label.text.empty() && !labels.thread) {
      labels.thread = profile_.strings.intern(label.text);
    } else if (is_id && (label.key == kPidLabel || label.key == kTidLabel)) {
      (label.key == kPidLabel ? labels.pid : labels.tid) = static_cast<int32_t>(label.number);
    } else {
      labels.others.push_back({profile_.strings.intern(label.key),
                               profile_.strings.intern(label.text), label.number,
                               profile_.strings.intern(label.unit)});
    }
  }
  return labels;
}

LocationId FlatImport::location_of(uint64_t id, bool is_caller) {
  KnownLocation& known = entry_of(locations_, id, "location");
  LocationId& location = is_caller ? known.as_caller : known.as_leaf;
  if (!location) location = profile_.locations.intern(convert(*known.flat, is_caller));
  return location;
}

Location FlatImport::convert(const FlatLocation& flat, bool is_caller) {
  Location location{.is_folded = flat.is_folded, .is_restored = flat.is_restored};
  if (flat.address != 0) location.offset = FileOffset(flat.address);
  if (flat.mapping_id != 0) {
    const auto& [module, placement] = entry_of(mappings_, flat.mapping_id, "mapping");
    location.module = module;
    const bool has_file = module != kUnknownModule && !is_kernel(profile_.modules()[module].kind);
    if (has_file && flat.address != 0)
      location.offset = placement.offset_of(RuntimeAddress(flat.address));
    // Only a file at the place it was linked for lies this low, and our own output uses that place.
    if (has_file && flat.address != 0 && !flat.lines.empty() && flat.address >> 32 == 0)
      location.address = ElfAddress(flat.address);
  }
  if (flat.lines.size() > kMaxInlineDepth)
    throw Error("a location has more than {} lines", kMaxInlineDepth);
  for (auto line = flat.lines.rbegin(); line != flat.lines.rend(); ++line) {
    if (line->function_id == 0) continue;
    const KnownFunction& known = entry_of(functions_, line->function_id, "function");
    const FlatFunction& function = *known.home;
    const std::string_view name = function.name.empty() ? function.system_name : function.name;
    if (name.empty()) continue;

    const Function converted{location.module, profile_.strings.intern(name),
                             profile_.strings.intern(function.filename),
                             to_line(function.start_line)};
    location.frame =
        profile_.frames.intern({profile_.add_function(converted, function.system_name),
                                profile_.strings.intern(known.file), to_line(line->line),
                                location.frame, to_line(line->column)});
  }
  location.naming = location.frame ? Naming::kFinal : Naming::kNone;
  // A caller's address is the return address or one less. One byte back is in the call either way.
  location.is_return = is_caller && !location.frame && location.offset.known();
  return location;
}

}  // namespace inlinegrind
