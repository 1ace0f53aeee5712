// bpftrace prints an entry of a map as "@name[key, key]: count". A key that is a stack has each
// frame on a line of its own, so the entry goes on in a line that starts with ',' or ']'.

#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "formats/stack_counts/counted_stacks.h"
#include "formats/stack_counts/stack_counts.h"

namespace inlinegrind {
namespace {

/// Removes "@name[" and returns the name, which may be empty.
std::optional<std::string_view> take_map_opening(std::string_view& line) {
  const size_t open = line.find('[');
  if (!line.starts_with('@') || open == std::string_view::npos) return std::nullopt;
  const std::string_view name = line.substr(1, open - 1);
  if (!std::ranges::all_of(name, is_word_char)) return std::nullopt;
  line.remove_prefix(open + 1);
  return name;
}

bool continues_entry(std::string_view line) {
  return line.starts_with(',') || line.starts_with("]:");
}

class BpftraceReader {
 public:
  BpftraceReader(Input& input, const ReadContext& context)
      : input_(input),
        context_(context),
        stack_(context),
        warnings_(context.diagnostics, input.name(), "line") {}

  void read() {
    context_.builder.budget().grow_with(input_);
    for_each_line(input_, [&](std::string_view line, uint64_t number, bool) {
      read_line(trim(line), number);
    });
    if (opened_at_ != 0)
      warnings_.add(opened_at_, "the file ends inside this entry, which is skipped");
    warnings_.finish();
    if (std::ranges::none_of(maps_,
                             [](const auto& map) { return static_cast<bool>(map.second.event); }))
      throw NoSamples("no whole stack has a single number for its value; use count() or sum()");
  }

 private:
  struct Map {
    /// Null until an entry shows that the map has stacks.
    EventId event;
    /// The keys and counts of the entries before that. Their stacks were empty, if they had any.
    std::vector<std::pair<std::string, Cost>> earlier;
  };

  void read_line(std::string_view line, uint64_t number) {
    if (const std::optional<std::string_view> name = take_map_opening(line)) {
      if (opened_at_ != 0) warnings_.add(opened_at_, "this entry has no end, and is skipped");
      stack_.clear();
      name_ = name->empty() ? "samples" : *name;
      opened_at_ = number;
      read_keys(line, number);
    } else if (continues_entry(line)) {
      if (opened_at_ != 0) {
        stack_.end_part();
        read_keys(line, number);
      } else if (line.starts_with("]:")) {
        warnings_.add(number, "this entry has no start, and is skipped");
      }
    } else if (opened_at_ != 0 && !line.empty()) {
      stack_.add_frame(line);
    }
  }

  void add_keys(std::string_view keys) {
    while (!keys.empty()) stack_.add_key(trim(take_until(keys, ',')));
  }

  void read_keys(std::string_view line, uint64_t number) {
    const size_t close = line.rfind("]:");
    if (close == std::string_view::npos) return add_keys(line);
    opened_at_ = 0;
    const std::string_view keys = line.substr(0, close);
    const std::string_view value = trim(line.substr(close + 2));
    const std::optional<Cost> count = parse_number<Cost>(value);
    if (!count) {
      if (stack_.has_frames())
        warnings_.add(number, "the stack's value is not a single number, so it is skipped");
      return;
    }
    Map& map = maps_[name_];
    if (!map.event && !stack_.has_frames()) {
      context_.builder.budget().add_entries(1);
      context_.builder.budget().add_bytes(keys.size() + name_.size());
      map.earlier.emplace_back(keys, *count);
      return;
    }
    if (!map.event) map.event = context_.builder.add_event({name_, "count"});
    add_keys(keys);
    stack_.count(map.event, *count);
    for (const auto& [earlier_keys, earlier_count] : std::exchange(map.earlier, {})) {
      add_keys(earlier_keys);
      stack_.count(map.event, earlier_count);
    }
  }

  Input& input_;
  const ReadContext& context_;
  CountedStack stack_;
  PositionWarnings warnings_;
  std::map<std::string, Map> maps_;
  /// The map of the entry that is being read, and its first line. That is 0 between entries.
  std::string name_;
  uint64_t opened_at_ = 0;
};

}  // namespace

bool is_bpftrace(std::string_view head) {
  for (bool is_open = false; !head.empty();) {
    const std::string_view whole = take_line(head);
    std::string_view line = trim(whole);
    if (take_map_opening(line)) {
      is_open = !contains(line, "]:");
    } else if (is_open && !line.empty() &&
               (is_blank(whole[0]) || (continues_entry(line) && contains(line, "]:")))) {
      return true;
    }
  }
  return false;
}

void read_bpftrace(Input& input, const ReadContext& context) {
  BpftraceReader(input, context).read();
}

}  // namespace inlinegrind
