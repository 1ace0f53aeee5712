// Reads a callgrind file line by line. Name lines ("fn=", "fl=") set the current function, and each
// cost line becomes a Statement: a self cost or, after "calls=" or "jump=", a transfer. Some
// producers use a name before they define it, so such lines wait for the end of the file.

#include <algorithm>
#include <array>
#include <optional>

#include "base/containers/number_map.h"
#include "base/io/input.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/callgrind/callgrind.h"
#include "formats/callgrind/graph_import.h"
#include "formats/callgrind/held_lines.h"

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
    // Nearly all are just a number.
    if (std::string_view rest = text; rest.size() > 2 && consume_prefix(rest, "(")) {
      const uint64_t number = take_digits(rest);
      if (rest == ")") return table(kind)[number];
    }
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
  using Table = NumberMap<StringId>;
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
        locations_(context, header_),
        import_(context, header_, locations_) {}

  void read_line(std::string_view line, uint64_t number, bool has_newline) {
    line = trim(line);
    if (!held_.empty()) return hold(line, has_newline);
    if (line.empty()) return;
    line_ = number;
    try {
      if (is_digit(line[0]) || line[0] == '+' || line[0] == '-' || line[0] == '*')
        return read_costs(line);
      if (line[0] == '#') return read_comment(line);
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
    import_.finish();
    header_.check_totals();
    warnings_.finish();
    if (cut_short_ || is_in_transfer() || header_.lacks_totals()) {
      context_.diagnostics.warn("{}: the file is cut short; what it holds is used", name_);
    }
    if (!has_costs_) throw NoSamples("the profile holds no costs");
  }

 private:
  using Kind = Statement::Kind;

  bool is_in_transfer() const { return next_.kind != Kind::kSelf; }

  /// Keeps a line for later. From the first name number that is not yet defined, all lines wait
  /// until the whole file's names have been seen. The lines of an xtree always wait.
  void hold(std::string_view line, bool has_newline) {
    held_.add(line, has_newline);
    if (const std::optional<NameKind> kind = kind_named_by(take_until(line, '=')))
      names_.predefine(*kind, trim_left(line));
  }

  void read_held_lines() {
    has_all_names_ = true;
    const HeldLines lines = std::exchange(held_, {});
    uint64_t number = line_;
    try {
      if (header_.is_xtree()) note_files(lines);
      lines.for_each([&](std::string_view line, bool has_newline) {
        read_line(line, number, has_newline);
        ++number;
      });
    } catch (Error& error) {
      error.add_place(fmt::format("line {}", number));
      throw;
    }
  }

  void note_files(const HeldLines& lines) {
    StringId file;
    lines.for_each([&](std::string_view line, bool) {
      if (consume_prefix(line, "fl=")) file = names_.read(NameKind::kFile, line);
      if (!file || !consume_prefix(line, "fn=")) return;
      if (const StringId name = names_.read(NameKind::kFunction, line))
        locations_.note_line(name, file);
    });
  }

  void read_comment(std::string_view line) {
    import_.settle();
    locations_.read_comment(line);
  }

  void read_header(std::string_view key, std::string_view value) {
    import_.settle();
    if (key == "positions") return positions_.set_columns(value);
    if (key == "events") locations_.begin_part();
    if (key == "pid" || key == "thread") has_labels_ = false;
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
      object_ = name;
      import_.add({Kind::kObject, {object_}}, {}, {});
    } else if (key == "fn") {
      line_file_ = function_file_;
      next_.owner = {object_, function_file_, name};
      import_.add({Kind::kFunction, next_.owner}, {}, {});
    } else if (kind == NameKind::kFunction) {
      next_.target.function = name;
      if (key == "cfn") last_callee_ = name;
    } else {
      (kind == NameKind::kObject ? next_.target.object : next_.target.file) = name;
    }
    return true;
  }

  bool read_transfer(std::string_view key, std::string_view value) {
    if (key == "calls" || key == "rcalls" || key == "jump") {
      counts_.executed = counts_.taken = take_count(value);
      read_target(value, key == "jump" ? Kind::kJump : Kind::kCall);
    } else if (key == "jcnd") {
      // Valgrind writes "taken/executed"; its manual describes "executed taken".
      std::string_view counts = take_word(value);
      const bool has_slash = contains(counts, "/");
      std::string_view first = take_until(counts, '/');
      (has_slash ? counts_.taken : counts_.executed) = take_count(first);
      (has_slash ? counts_.executed : counts_.taken) = take_count(has_slash ? counts : value);
      read_target(value, Kind::kConditionalJump);
    } else {
      return key == "frfn";
    }
    return true;
  }

  /// A target is relative to the last cost line, but is not the base of the next.
  void read_target(std::string_view text, Kind kind) {
    if (is_in_transfer()) throw Error("a call or a jump lacks the line with its position");
    next_.target_position = positions_.read(text, false);
    next_.kind = kind;
  }

  void read_costs(std::string_view line) {
    const std::vector<EventId>& events = header_.events();
    if (events.empty()) throw Error("a cost line comes before the events: line");
    next_.position = positions_.read(line, true);
    next_.file = line_file_;
    row_.assign(profile_.events().size(), 0);
    for (size_t index = 0; !(line = trim_left(line)).empty(); ++index) {
      if (index == events.size()) throw Error("the line has more costs than there are events");
      add_checked(row_[events[index].index()],
                  context_.builder.converted(events[index], take_count(line)));
    }
    if (!next_.owner.function)
      next_.owner = {object_, function_file_, profile_.strings.intern("???")};
    if (!has_labels_) take_labels();
    if (next_.kind != Kind::kCall) {
      has_costs_ = has_costs_ || std::ranges::any_of(row_, [](Cost cost) { return cost != 0; });
      header_.add_to_totals(row_);
    }
    if (is_in_transfer()) return add_transfer();
    import_.add({.owner = next_.owner, .file = next_.file, .position = next_.position}, {}, row_);
  }

  void take_labels() {
    const Labels& labels = header_.labels();
    import_.settle();
    import_.set_labels(profile_.labels.intern(labels),
                       context_.builder.selects({.pid = labels.pid, .tid = labels.tid}));
    has_labels_ = true;
  }

  /// What a target leaves out is as at the line that leads to it.
  void add_transfer() {
    Statement transfer = std::exchange(next_, {.owner = next_.owner});
    Statement::Names& target = transfer.target;
    if (!target.file) target.file = line_file_;
    if (!target.object || transfer.kind != Kind::kCall) target.object = object_;
    if (transfer.kind == Kind::kCall) {
      if (!last_callee_) throw Error("a call has no cfn= before it");
      target.function = last_callee_;
    }
    import_.add(transfer, counts_, row_);
  }

  const std::string& name_;
  const ReadContext& context_;
  Profile& profile_;
  PositionWarnings warnings_;
  PartHeader header_;
  NameTables names_;
  CodeLocations locations_;
  GraphImport import_;
  PositionReader positions_;

  uint64_t line_ = 0;
  HeldLines held_;
  bool has_all_names_ = false;
  bool has_labels_ = false;

  StringId object_ = kEmptyString;
  StringId function_file_ = kEmptyString;
  StringId line_file_ = kEmptyString;
  bool has_function_files_ = false;
  StringId last_callee_;
  /// What is known so far of the next cost line, and the counts of its call or jump.
  Statement next_;
  JumpCounts counts_;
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
