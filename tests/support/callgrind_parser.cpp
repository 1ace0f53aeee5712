#include <fmt/format.h>

#include <cctype>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "support/callgrind.h"

namespace test {
namespace {

void add_costs(Callgrind::Costs& sum, const Callgrind::Costs& costs) {
  sum.resize(std::max(sum.size(), costs.size()));
  for (std::size_t event = 0; event < costs.size(); ++event) {
    sum[event] += costs[event];
  }
}

// One of the three spaces of compressed names.
class CompressedNames {
 public:
  std::string resolve(const std::string& value) {
    if (value.size() < 3 || value[0] != '(' || std::isdigit(value[1]) == 0) {
      return value;
    }
    const auto close = value.find(')');
    const std::uint64_t id = to_number(value.substr(1, close - 1));
    if (const std::string name = trim(value.substr(close + 1)); !name.empty()) {
      names_[id] = name;
    }
    if (!names_.contains(id)) {
      throw std::runtime_error("the id is not defined");
    }
    return names_[id];
  }

 private:
  std::map<std::uint64_t, std::string> names_;
};

class CallgrindParser {
 public:
  void read_line(const std::string& line) {
    if (line.empty() || line[0] == '#') {
      return;
    }
    if (std::isalpha(line[0]) == 0) {
      read_cost_line(words(line));
      return;
    }
    const auto mark = line.find_first_of(":=");
    if (mark == std::string::npos || call_ || jump_) {
      throw std::runtime_error("unexpected line");
    }
    if (line[mark] == ':') {
      read_header(line.substr(0, mark), trim(line.substr(mark + 1)));
    } else {
      read_specification(line.substr(0, mark), trim(line.substr(mark + 1)));
    }
  }

  Callgrind finish() {
    if (call_ || jump_ || file_.events.empty()) {
      throw std::runtime_error("the callgrind file is incomplete");
    }
    if (file_.summary.empty()) {
      file_.summary = totals_;
    }
    for (Callgrind::Function& function : file_.functions) {
      for (const Callgrind::SelfCost& cost : function.costs) {
        add_costs(function.self, cost.costs);
      }
      for (const Callgrind::Call& call : function.calls) {
        add_costs(function.outgoing, call.costs);
        add_costs(file_.functions[call.callee].incoming, call.costs);
        file_.functions[call.callee].times_called += call.count;
      }
    }
    return std::move(file_);
  }

 private:
  void read_header(const std::string& key, const std::string& value) {
    file_.headers.emplace(key, value);
    file_.header_order.push_back(key);
    if (key == "positions") {
      positions_ = words(value);
    } else if (key == "events") {
      file_.events = words(value);
      ++file_.parts;
    } else if (key == "summary" || key == "totals") {
      Callgrind::Costs costs;
      for (const std::string& word : words(value)) {
        costs.push_back(to_number(word));
      }
      add_costs(key == "summary" ? file_.summary : totals_, costs);
    }
  }

  void read_specification(const std::string& key, const std::string& value) {
    if (key == "ob") {
      object_ = objects_.resolve(value);
    } else if (key == "fl") {
      function_file_ = last_.file = files_.resolve(value);
    } else if (key == "fi" || key == "fe") {
      last_.file = files_.resolve(value);
    } else if (key == "fn") {
      last_.file = function_file_;
      current_ = intern(names_.resolve(value), function_file_, object_);
    } else if (key == "cob") {
      target_object_ = objects_.resolve(value);
    } else if (key == "cfi" || key == "cfl" || key == "jfi") {
      target_file_ = files_.resolve(value);
    } else if (key == "cfn") {
      callee_ = intern(names_.resolve(value), target_file_.value_or(last_.file),
                       target_object_.value_or(object_));
    } else if (key == "jfn") {
      names_.resolve(value);
    } else {
      read_association(key, words(replace_all(value, "/", " ")));
    }
  }

  void read_association(const std::string& key, const Strings& fields) {
    const std::uint64_t count = to_number(fields.at(0));
    Callgrind::Position target = read_position(fields, key == "jcnd" ? 2 : 1);
    target.file = target_file_.value_or(last_.file);
    if (key == "calls") {
      call_ = {.callee = callee_.value(), .target = target, .count = count};
    } else if (key == "jump") {
      jump_ = {.target = target, .taken = count, .executed = count};
    } else if (key == "jcnd") {
      jump_ = {
          .target = target, .conditional = true, .taken = count, .executed = to_number(fields[1])};
    } else {
      throw std::runtime_error("unknown specification");
    }
    target_file_.reset();
    target_object_.reset();
  }

  void read_cost_line(const Strings& fields) {
    last_ = read_position(fields, 0);
    Callgrind::Costs costs(file_.events.size());
    for (std::size_t field = positions_.size(); field < fields.size(); ++field) {
      costs.at(field - positions_.size()) = to_number(fields[field]);
    }
    Callgrind::Function& function = file_.functions[current_.value()];
    if (call_) {
      call_->at = last_;
      call_->costs = costs;
      function.calls.push_back(*call_);
    } else if (!jump_ || fields.size() > positions_.size()) {
      function.costs.push_back({last_, costs});
    }
    if (jump_) {
      jump_->at = last_;
      function.jumps.push_back(*jump_);
    }
    call_.reset();
    jump_.reset();
  }

  // Relative positions count from the last cost line, also in a call's or jump's target.
  [[nodiscard]] Callgrind::Position read_position(const Strings& fields, std::size_t first) const {
    Callgrind::Position position = last_;
    for (const std::string& kind : positions_) {
      const std::string& field = fields.at(first++);
      std::uint64_t& value = kind == "line" ? position.line : position.address;
      if (field[0] == '+') {
        value += to_number(field.substr(1));
      } else if (field[0] == '-') {
        value -= to_number(field.substr(1));
      } else if (field != "*") {
        value = to_number(field);
      }
    }
    return position;
  }

  std::size_t intern(const std::string& name, const std::string& file, const std::string& object) {
    const auto [entry, added] = indexes_.try_emplace({name, file, object}, file_.functions.size());
    if (added) {
      const Callgrind::Costs zero(file_.events.size());
      file_.functions.push_back({.name = name,
                                 .file = file,
                                 .object = object,
                                 .self = zero,
                                 .outgoing = zero,
                                 .incoming = zero});
    }
    return entry->second;
  }

  Callgrind file_;
  Callgrind::Costs totals_;
  Strings positions_ = {"line"};
  CompressedNames objects_;
  CompressedNames files_;
  CompressedNames names_;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> indexes_;

  std::string object_;
  std::string function_file_;
  Callgrind::Position last_;
  std::optional<std::size_t> current_;
  std::optional<std::size_t> callee_;
  std::optional<std::string> target_object_;
  std::optional<std::string> target_file_;
  std::optional<Callgrind::Call> call_;  // waits for its cost line
  std::optional<Callgrind::Jump> jump_;  // likewise
};

}  // namespace

Callgrind parse_callgrind(std::string_view text) {
  CallgrindParser parser;
  std::size_t number = 0;
  for (const std::string& line : lines(text)) {
    ++number;
    try {
      parser.read_line(line);
    } catch (const std::exception& error) {
      throw std::runtime_error(
          fmt::format("callgrind line {}, '{}': {}", number, line, error.what()));
    }
  }
  return parser.finish();
}

}  // namespace test
