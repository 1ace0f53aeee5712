#include <algorithm>

#include "base/line_reader.h"
#include "base/text.h"
#include "base/wording.h"
#include "formats/callgrind/callgrind.h"
#include "formats/callgrind/fields.h"
#include "formats/callgrind/part_header.h"

namespace inlinegrind {
namespace {

class CallgrindReader {
 public:
  CallgrindReader(const std::string& name, const ReadContext& context)
      : name_(name),
        context_(context),
        profile_(context.profile),
        warnings_(context.diagnostics, name, "line"),
        header_(profile_, context.side, context.diagnostics, name) {}

  void read_line(std::string_view line, uint64_t number, bool has_newline) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;
    try {
      if (is_digit(line[0]) || line[0] == '+' || line[0] == '-' || line[0] == '*')
        return read_costs(line);
      const size_t separator = line.find_first_of("=:");
      if (separator == std::string_view::npos ||
          !std::all_of(line.begin(), line.begin() + separator, is_word_char)) {
        return warnings_.add(number,
                             fmt::format("{} is not understood, and is skipped", excerpt(line)));
      }
      const std::string_view key = line.substr(0, separator);
      const std::string_view value = trim_left(line.substr(separator + 1));
      if (line[separator] == ':') return read_header(key, value);
      if (!read_specification(key, value))
        warnings_.add(number, fmt::format("{}= is not understood, and is skipped", key));
    } catch (const Error&) {
      if (has_newline || !has_costs_) throw;
      cut_short_ = true;
    }
  }

  void finish() {
    header_.check_totals();
    warnings_.finish();
    if (cut_short_ || pending_ != Pending::kNothing || header_.lacks_totals()) {
      context_.diagnostics.warn("{}: the file is cut short; what it holds is used", name_);
    }
    if (!has_costs_) throw NoSamples("the profile holds no costs");
  }

 private:
  enum class Pending : uint8_t { kNothing, kCall, kJump, kConditionalJump };
  using Position = PositionReader::Position;
  /// Null parts are those of the current function.
  struct Target {
    StringId object;
    StringId file;
    StringId function;
    Position position;
    JumpCounts counts;
  };

  void read_header(std::string_view key, std::string_view value) {
    if (key == "positions") return positions_.set_columns(value);
    if (key == "events") is_first_part_ = profile_.locations.empty();
    if (key == "pid" || key == "thread") labels_id_ = {};
    header_.read(key, value);
  }

  bool read_specification(std::string_view key, std::string_view value) {
    StringPool& strings = profile_.strings;
    if (key == "fi" || key == "fe") {
      line_file_ = files_.read(value, strings);
    } else if (key == "fl") {
      line_file_ = function_file_ = files_.read(value, strings);
    } else if (key == "ob") {
      object_ = objects_.read(value, strings);
      // Other threads can load the binary meanwhile.
      if (header_.may_hide_inlines()) context_.binaries.get(profile_, module_of(object_));
    } else if (key == "fn") {
      line_file_ = function_file_;
      local_locations_.clear();
      function_ = function_of(object_, function_file_, functions_.read(value, strings));
    } else if (key == "cob") {
      target_.object = objects_.read(value, strings);
    } else if (key == "cfi" || key == "cfl" || key == "jfi") {
      target_.file = files_.read(value, strings);
    } else if (key == "cfn" || key == "jfn") {
      target_.function = functions_.read(value, strings);
      if (key == "cfn") last_callee_ = target_.function;
    } else if (key == "calls" || key == "rcalls" || key == "jump") {
      target_.counts.executed = target_.counts.taken = read_count(take_word(value));
      read_target(value, key == "jump" ? Pending::kJump : Pending::kCall);
    } else if (key == "jcnd") {
      // Valgrind writes "taken/executed"; its manual describes "executed taken".
      std::string_view counts = take_word(value);
      const bool has_slash = contains(counts, "/");
      (has_slash ? target_.counts.taken : target_.counts.executed) =
          read_count(take_until(counts, '/'));
      (has_slash ? target_.counts.executed : target_.counts.taken) =
          read_count(has_slash ? counts : take_word(value));
      read_target(value, Pending::kConditionalJump);
    } else {
      return key == "frfn";
    }
    return true;
  }

  /// A target is relative to the last cost line, but is not the base of the next.
  void read_target(std::string_view text, Pending kind) {
    if (pending_ != Pending::kNothing)
      throw Error("a call or a jump lacks the line with its position");
    target_.position = positions_.read(text, false);
    pending_ = kind;
  }

  void read_costs(std::string_view line) {
    const std::vector<EventId>& events = header_.events();
    if (events.empty()) throw Error("a cost line comes before the events: line");
    const Position position = positions_.read(line, true);
    row_.assign(profile_.events().size(), 0);
    for (size_t index = 0; !(line = trim_left(line)).empty(); ++index) {
      if (index == events.size()) throw Error("the line has more costs than there are events");
      add_checked(row_[events[index].index()], read_count(take_word(line)));
    }
    if (!function_)
      function_ = function_of(object_, function_file_, profile_.strings.intern("???"));
    if (!labels_id_) {
      const Labels& labels = header_.labels();
      labels_id_ = profile_.labels.intern(labels);
      selected_ = context_.selection.accepts({.pid = labels.pid, .tid = labels.tid});
    }
    const LocationId location =
        location_of(function_, line_file_, position, header_.may_hide_inlines());
    const Pending pending = std::exchange(pending_, Pending::kNothing);
    if (pending != Pending::kNothing) add_transfer(pending, location);
    if (pending == Pending::kCall ||
        std::all_of(row_.begin(), row_.end(), [](Cost cost) { return cost == 0; }))
      return;
    has_costs_ = true;
    header_.add_to_totals(row_);
    if (selected_) {
      profile_.add_costs(profile_.add_sample({profile_.stacks.intern({{}, location}), labels_id_}),
                         row_);
    }
  }

  void add_transfer(Pending kind, LocationId source) {
    const Target target = std::exchange(target_, {});
    const StringId file = target.file ? target.file : line_file_;
    if (!selected_) return;
    if (kind == Pending::kCall) {
      if (!last_callee_) throw Error("a call has no cfn= before it");
      const FunctionId callee =
          function_of(target.object ? target.object : object_, file, last_callee_);
      profile_.add_arc({source, location_of(callee, file, target.position, false), labels_id_},
                       target.counts.taken, row_);
    } else {
      // jfi= names the file of the target's line, which need not be that of its function.
      FunctionId function = function_;
      if (target.function) {
        const auto known = jump_targets_.find({object_, target.function});
        function = known != jump_targets_.end() && header_.may_hide_inlines()
                       ? known->second
                       : function_of(object_, file, target.function);
      }
      profile_.add_jump(
          {source, location_of(function, file, target.position, header_.may_hide_inlines()),
           labels_id_, kind == Pending::kConditionalJump},
          target.counts);
    }
  }

  StringId known_or_empty(StringId name) const {
    return profile_.strings[name] == "???" ? kEmptyString : name;
  }

  ModuleId module_of(StringId object) {
    ModuleId& module = modules_[object];
    if (!module)
      module = profile_.add_module({.path = std::string(profile_.strings[known_or_empty(object)])});
    return module;
  }

  FunctionId function_of(StringId object, StringId file, StringId name) {
    const FunctionId function = profile_.add_function({.module = module_of(object),
                                                       .name = name,
                                                       .file = known_or_empty(file),
                                                       .from_call_graph = true});
    jump_targets_.try_emplace({object, name}, function);
    return function;
  }

  LocationId location_of(FunctionId function, StringId file, Position position,
                         bool may_hide_inlines) {
    const bool is_local = function == function_ && may_hide_inlines == header_.may_hide_inlines();
    LocationId elsewhere;
    LocationId& known =
        is_local ? local_locations_[{position.address, position.line << 32 | file.index()}]
                 : elsewhere;
    if (known) return known;
    Location location{.module = profile_.functions[function].module,
                      .frame = profile_.frames.intern(
                          {function, known_or_empty(file), static_cast<uint32_t>(position.line)}),
                      .naming = may_hide_inlines ? Naming::kHost : Naming::kFinal};
    if (position.address != 0) location.address = ElfAddress(position.address);
    // The first part of the first input has nothing to be merged with.
    return known = is_first_part_ ? profile_.locations.append(location)
                                  : profile_.locations.intern(location);
  }

  const std::string& name_;
  const ReadContext& context_;
  Profile& profile_;
  PlaceWarnings warnings_;
  PartHeader header_;

  NameTable objects_;
  NameTable files_;
  NameTable functions_;
  absl::flat_hash_map<StringId, ModuleId> modules_;
  absl::flat_hash_map<std::pair<StringId, StringId>, FunctionId> jump_targets_;

  PositionReader positions_;

  LabelsId labels_id_;
  bool selected_ = true;

  StringId object_ = kEmptyString;
  StringId function_file_ = kEmptyString;
  StringId line_file_ = kEmptyString;
  FunctionId function_;
  /// Those of the current function, by address, line and file: a table small enough for the cache.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, LocationId> local_locations_;
  bool is_first_part_ = false;
  StringId last_callee_;
  Target target_;
  Pending pending_ = Pending::kNothing;
  std::vector<Cost> row_;

  bool has_costs_ = false;
  bool cut_short_ = false;
};

}  // namespace

bool is_callgrind(std::string_view head) {
  if (head.starts_with("# callgrind format")) return true;
  constexpr int kLongestHeader = 500;
  for (int lines = 0; lines < kLongestHeader && !head.empty(); ++lines) {
    const std::string_view line = take_line(head);
    if (line.starts_with("events:")) return true;
  }
  return false;
}

void read_callgrind(Input& input, const ReadContext& context) {
  const std::string name = input.name();
  CallgrindReader reader(name, context);
  for_each_line(input, [&](std::string_view line, uint64_t number, bool has_newline) {
    reader.read_line(line, number, has_newline);
  });
  reader.finish();
}

}  // namespace inlinegrind
