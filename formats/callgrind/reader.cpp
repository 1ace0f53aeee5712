// Reads a callgrind file line by line. Name lines ("fn=", "fl=") set the current function, and each
// cost line becomes a sample with one location or, after "calls=", an arc. Some producers use a
// name or a callee before they define it, so such lines and calls wait for the end of the file.

#include <algorithm>
#include <array>
#include <optional>

#include "base/io/input.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/callgrind/callgrind.h"
#include "formats/callgrind/code_locations.h"

namespace inlinegrind {
namespace {

/// Xdebug puts it before each run that it appends to a file.
constexpr std::string_view kRunSeparator = "==== NEW PROFILING FILE ====";

/// Removes a leading "(7)" and the blanks after it.
std::optional<uint64_t> take_number(std::string_view& text) {
  const size_t close = text.starts_with('(') ? text.find(')') : std::string_view::npos;
  const auto number =
      close != std::string_view::npos ? parse_number(text.substr(1, close - 1)) : std::nullopt;
  if (number) text = trim_left(text.substr(close + 1));
  return number;
}

/// The kind of name that lines with this key give, if any: "cob" an object, "fe" a file.
std::optional<NameKind> kind_named_by(std::string_view key) {
  if (key == "fn" || key == "cfn" || key == "jfn") return NameKind::kFunction;
  if (key == "ob" || key == "cob") return NameKind::kObject;
  if (key == "fi" || key == "fe" || key == "fl" || key == "cfi" || key == "cfl" || key == "jfi")
    return NameKind::kFile;
  return std::nullopt;
}

/// The names behind "(7) name" and "(7)".
class NameTables {
 public:
  explicit NameTables(StringPool& strings) : strings_(strings) {}

  /// Null for a number that has no name yet.
  StringId read(NameKind kind, std::string_view text) {
    const std::optional<uint64_t> number = take_number(text);
    if (!number) return strings_.intern(text);
    StringId& name = table(kind)[*number];
    if (!text.empty()) name = strings_.intern(text);
    return name;
  }

  /// For lines that are read ahead. It defines a number only if that has no name yet.
  void predefine(NameKind kind, std::string_view text) {
    const std::optional<uint64_t> number = take_number(text);
    if (number && !text.empty() && !table(kind)[*number])
      table(kind)[*number] = strings_.intern(text);
  }

  /// Invents a name for a number that the file never defines.
  StringId make_up(NameKind kind, std::string_view text) {
    const uint64_t number = take_number(text).value_or(0);
    return table(kind)[number] = strings_.intern(
               kind == NameKind::kFunction ? fmt::format("[unnamed function {}]", number) : "???");
  }

 private:
  using Table = absl::flat_hash_map<uint64_t, StringId>;
  Table& table(NameKind kind) { return tables_.at(static_cast<size_t>(kind)); }

  StringPool& strings_;
  std::array<Table, 3> tables_;
};

class CallgrindReader {
 public:
  CallgrindReader(const std::string& name, const ReadContext& context)
      : name_(name),
        context_(context),
        profile_(context.profile),
        warnings_(context.diagnostics, name, "line"),
        header_(context.builder, context.diagnostics, name),
        names_(profile_.strings),
        locations_(context, header_) {}

  void read_line(std::string_view line, uint64_t number, bool has_newline) {
    line = trim(line);
    if (!held_.empty()) return hold(line, has_newline);
    if (line.empty()) return;
    line_ = number;
    try {
      if (is_digit(line[0]) || line[0] == '+' || line[0] == '-' || line[0] == '*')
        return read_costs(line);
      if (line[0] == '#') return locations_.read_comment(line);
      std::string_view value = line;
      while (!value.empty() && is_word_char(value[0])) value.remove_prefix(1);
      const std::string_view key = line.substr(0, line.size() - value.size());
      if (consume_prefix(value, ":")) return read_header(key, trim_left(value));
      if (line.starts_with(kRunSeparator)) return;
      if (!consume_prefix(value, "=")) {
        return warnings_.add(line_,
                             fmt::format("{} is not understood, and is skipped", excerpt(line)));
      }
      if (const std::optional<NameKind> kind = kind_named_by(key)) {
        if (!read_name(key, *kind, trim_left(value))) hold(line, has_newline);
      } else if (!read_transfer(key, value)) {
        warnings_.add(line_, fmt::format("{}= is not understood, and is skipped", key));
      }
    } catch (const Error&) {
      if (has_newline || !has_costs_) throw;
      cut_short_ = true;
    }
  }

  void finish() {
    read_held_lines();
    for (LateCall& call : late_calls_) {
      call.costs.resize(profile_.events().size());
      labels_id_ = call.labels;
      const FunctionId callee = late_callee(call.target);
      add_call(call.source, callee, call.target, call.costs);
    }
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
  /// The target of a call or a jump. Null members default to those of the current function.
  struct Target {
    StringId object;
    StringId file;
    StringId function;
    Position position;
    JumpCounts counts;
  };

  /// A call whose callee can be identified only at the end of the file.
  struct LateCall {
    LocationId source;
    Target target;
    std::vector<Cost> costs;
    LabelsId labels;
  };

  /// Some producers leave the callee's file out, or give another than they define it in. The call
  /// then means the only function of that name, and `target` gets its file.
  FunctionId late_callee(Target& target) {
    FunctionId callee = header_.producer() == Producer::kPprof
                            ? locations_.in_file(target.file, target.function)
                            : locations_.defined(target.object, target.file, target.function);
    if (callee) return callee;
    callee = locations_.only_defined(target.object, target.function);
    if (!callee) return locations_.function_of(target.object, target.file, target.function);
    target.file = profile_.functions[callee].file;
    return callee;
  }

  /// Keeps a line for later. From the first name number that is not yet defined, all lines wait
  /// until the whole file's names have been seen. The lines of an xtree always wait.
  void hold(std::string_view line, bool has_newline) {
    held_.append(line).append(has_newline ? "\n" : "");
    if (const std::optional<NameKind> kind = kind_named_by(take_until(line, '=')))
      names_.predefine(*kind, trim_left(line));
  }

  void read_held_lines() {
    has_all_names_ = true;
    const std::string lines = std::exchange(held_, {});
    uint64_t number = line_;
    try {
      if (header_.is_xtree()) note_files(lines);
      for (std::string_view rest = lines; !rest.empty(); ++number) {
        const std::string_view line = take_line(rest);
        read_line(line, number, !rest.empty() || lines.back() == '\n');
      }
    } catch (Error& error) {
      error.add_place(fmt::format("line {}", number));
      throw;
    }
  }

  void note_files(std::string_view lines) {
    StringId file;
    while (!lines.empty()) {
      std::string_view line = take_line(lines);
      if (consume_prefix(line, "fl=")) file = names_.read(NameKind::kFile, line);
      if (!file || !consume_prefix(line, "fn=")) continue;
      if (const StringId name = names_.read(NameKind::kFunction, line))
        locations_.note_line(name, file);
    }
  }

  void read_header(std::string_view key, std::string_view value) {
    if (key == "positions") return positions_.set_columns(value);
    if (key == "events") locations_.begin_part();
    if (key == "pid" || key == "thread") labels_id_ = {};
    header_.read(key, value);
  }

  /// Returns false if the line has to wait, because its name may be defined later.
  bool read_name(std::string_view key, NameKind kind, std::string_view value) {
    if (header_.is_xtree() && !has_all_names_) return false;
    StringId name = names_.read(kind, value);
    if (!name) {
      if (!has_all_names_) return false;
      warnings_.add(line_, fmt::format("{}={} is a name that the file never defines", key, value));
      name = names_.make_up(kind, value);
    }
    if (key == "fi" || key == "fe") {
      line_file_ = name;
      // Python's converters give a function's file with "fi=", and never write "fl=".
      if (!has_function_files_) function_file_ = name;
    } else if (key == "fl") {
      has_function_files_ = true;
      line_file_ = function_file_ = name;
    } else if (key == "ob") {
      locations_.expect_object(object_ = name);
    } else if (key == "fn") {
      line_file_ = function_file_;
      locations_.enter(function_ = locations_.define(object_, function_file_, name));
    } else if (kind == NameKind::kFunction) {
      target_.function = name;
      if (key == "cfn") last_callee_ = name;
    } else {
      (kind == NameKind::kObject ? target_.object : target_.file) = name;
    }
    return true;
  }

  bool read_transfer(std::string_view key, std::string_view value) {
    if (key == "calls" || key == "rcalls" || key == "jump") {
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
      add_checked(row_[events[index].index()],
                  context_.builder.converted(events[index], read_count(take_word(line))));
    }
    if (!function_) {
      locations_.enter(function_ = locations_.function_of(object_, function_file_,
                                                          profile_.strings.intern("???")));
    }
    if (!labels_id_) {
      const Labels& labels = header_.labels();
      labels_id_ = profile_.labels.intern(labels);
      selected_ = context_.builder.selects({.pid = labels.pid, .tid = labels.tid});
    }
    const LocationId location = locations_.location_of(function_, line_file_, position);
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
    } else {
      for (const EventId event : events) profile_.filter_out(event, row_[event.index()]);
    }
  }

  /// Call and jump counts have no separate columns for a baseline, so a baseline's are left out.
  bool is_baseline() const { return context_.builder.is_baseline(); }

  void add_transfer(Pending kind, LocationId source) {
    Target target = std::exchange(target_, {});
    if (!target.file) target.file = line_file_;
    if (!selected_) return;
    if (kind != Pending::kCall) return add_jump(source, target, kind == Pending::kConditionalJump);
    if (!last_callee_) throw Error("a call has no cfn= before it");
    target.function = last_callee_;
    if (header_.producer() == Producer::kPprof) {
      target.position.address = 0;
      target.object = kEmptyString;
      return late_calls_.push_back({source, target, row_, labels_id_});
    }
    if (!target.object) target.object = object_;
    const FunctionId callee =
        header_.is_consistent()
            ? locations_.function_of(target.object, target.file, target.function)
            : locations_.defined(target.object, target.file, target.function);
    if (!callee) return late_calls_.push_back({source, target, row_, labels_id_});
    add_call(source, callee, target, row_);
  }

  void add_call(LocationId source, FunctionId callee, const Target& target, CostRow costs) {
    profile_.add_arc(
        {source, locations_.entry_of(callee, target.file, target.position), labels_id_},
        is_baseline() ? 0 : target.counts.taken, costs);
  }

  void add_jump(LocationId source, const Target& target, bool is_conditional) {
    if (is_baseline()) return;
    FunctionId function = function_;
    if (target.function) {
      // jfi= names the file of the target's line, which need not be that of its function.
      function = locations_.may_hide_inlines() ? locations_.in_object(object_, target.function)
                                               : FunctionId();
      if (!function) function = locations_.function_of(object_, target.file, target.function);
    }
    profile_.add_jump({source, locations_.location_of(function, target.file, target.position),
                       labels_id_, is_conditional},
                      target.counts);
  }

  const std::string& name_;
  const ReadContext& context_;
  Profile& profile_;
  PositionWarnings warnings_;
  PartHeader header_;
  NameTables names_;
  CodeLocations locations_;
  PositionReader positions_;

  uint64_t line_ = 0;
  std::string held_;
  bool has_all_names_ = false;
  std::vector<LateCall> late_calls_;

  LabelsId labels_id_;
  bool selected_ = true;

  StringId object_ = kEmptyString;
  StringId function_file_ = kEmptyString;
  StringId line_file_ = kEmptyString;
  bool has_function_files_ = false;
  FunctionId function_;
  StringId last_callee_;
  Target target_;
  Pending pending_ = Pending::kNothing;
  std::vector<Cost> row_;

  bool has_costs_ = false;
  bool cut_short_ = false;
};

/// A folded stack or a thread's name may start with "events:" too, but then a number follows.
bool are_event_names(std::string_view text) {
  if (trim(text).empty()) return false;
  for (std::string_view word; !(word = take_word(text)).empty();) {
    if (parse_seconds(word)) return false;
  }
  return true;
}

}  // namespace

bool is_callgrind(std::string_view head) {
  if (head.starts_with("# callgrind format")) return true;
  constexpr int kLongestHeader = 500;
  for (int lines = 0; lines < kLongestHeader && !head.empty(); ++lines) {
    std::string_view line = take_line(head);
    if (consume_prefix(line, "events:") && are_event_names(line)) return true;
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
