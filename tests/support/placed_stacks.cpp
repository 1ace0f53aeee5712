#include "support/placed_stacks.h"

#include <fmt/format.h>

#include <map>

#include "support/text.h"

namespace test {
namespace {

// Numbers the distinct elements of one kind.
class Table {
 public:
  explicit Table(std::string kind) : kind_(std::move(kind)) {}

  std::size_t id_of(const std::string& rest_of_element) {
    const auto [entry, added] = ids_.try_emplace(rest_of_element, ids_.size() + 1);
    if (added) text_ += fmt::format("<{} id='{}' {}\n", kind_, entry->second, rest_of_element);
    return entry->second;
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string kind_;
  std::map<std::string, std::size_t> ids_;
  std::string text_;
};

}  // namespace

std::string placed_stacks(const std::vector<std::pair<std::string, std::int64_t>>& stacks,
                          const PlacedOptions& options) {
  Table mappings("mapping");
  Table functions("function");
  Table locations("location");
  std::string samples;
  for (const auto& [stack, weight] : stacks) {
    std::vector<std::pair<std::size_t, std::string>> places;
    for (const std::string& frame : split(replace_all(stack, "<", "\x01"), ';')) {
      const bool inlined = frame.starts_with('+');
      Strings fields = split(replace_all(frame.substr(inlined ? 1 : 0), "\x01", "&lt;"), '|');
      fields.resize(5);
      const auto number = [&](std::size_t at) { return fields[at].empty() ? "0" : fields[at]; };
      const std::size_t mapping = mappings.id_of(fmt::format(
          "filename='{}' build_id='{}' />", fields[4].empty() ? options.module : fields[4],
          fields[4].empty() ? options.build_id : ""));
      const std::size_t function = functions.id_of(fmt::format(
          "name='{}' filename='{}' start_line='{}' />", fields[0], fields[1], number(2)));
      if (!inlined) places.emplace_back(mapping, "");
      places.back().second.insert(
          0, fmt::format("<line function_id='{}' line='{}' />", function, number(3)));
    }
    std::string leaf_first;
    for (const auto& [mapping, frames] : places) {
      const auto id =
          locations.id_of(fmt::format("mapping_id='{}'>{}</location>", mapping, frames));
      leaf_first.insert(0, fmt::format("{} ", id));
    }
    samples += fmt::format(
        "<sample location_ids='{}' values='{}'>{}</sample>\n", trim(leaf_first), weight,
        options.thread.empty() ? ""
                               : fmt::format("<label key='thread' str='{}' />", options.thread));
  }
  return fmt::format(
      "<?xml version='1.0'?>\n<profile version='1'>\n<sample_type type='{}' unit='{}' />\n"
      "{}{}{}{}</profile>\n",
      options.event, options.unit, mappings.text(), functions.text(), locations.text(), samples);
}

}  // namespace test
