#include "support/xml_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <stdexcept>

namespace test {
namespace {

std::string text_attribute(pugi::xml_node node, const char* name) {
  return node.attribute(name).value();
}

std::uint64_t number_attribute(pugi::xml_node node, const char* name) {
  return to_number(node.attribute(name).as_string("0"));
}

template <typename Record>
void add_by_id(std::map<std::uint64_t, Record>& table, pugi::xml_node node, Record record) {
  const std::uint64_t id = number_attribute(node, "id");
  if (id == 0 || !table.emplace(id, std::move(record)).second) {
    throw std::runtime_error(fmt::format("{} id {} is zero or repeated", node.name(), id));
  }
}

template <typename Record>
std::uint64_t checked_reference(const std::map<std::uint64_t, Record>& table, std::uint64_t id) {
  if (!table.contains(id)) {
    throw std::runtime_error(fmt::format("id {} is used but not defined", id));
  }
  return id;
}

XmlProfile::Location read_location(const XmlProfile& profile, pugi::xml_node node) {
  XmlProfile::Location location{.address = number_attribute(node, "address")};
  if (const std::uint64_t id = number_attribute(node, "mapping_id"); id != 0) {
    location.mapping_id = checked_reference(profile.mappings, id);
  }
  for (const pugi::xml_node line : node.children("line")) {
    location.lines.push_back(
        {checked_reference(profile.functions, number_attribute(line, "function_id")),
         number_attribute(line, "line")});
  }
  return location;
}

XmlProfile::Sample read_sample(const XmlProfile& profile, pugi::xml_node node) {
  XmlProfile::Sample sample;
  for (const std::string& id : words(text_attribute(node, "location_ids"))) {
    sample.location_ids.push_back(checked_reference(profile.locations, to_number(id)));
  }
  for (const std::string& value : words(text_attribute(node, "values"))) {
    sample.values.push_back(std::stoll(value));
  }
  if (sample.values.size() != profile.sample_types.size()) {
    throw std::runtime_error("a sample does not have one value for each sample type");
  }
  for (const pugi::xml_node label : node.children("label")) {
    sample.labels[text_attribute(label, "key")] =
        text_attribute(label, label.attribute("str").empty() ? "num" : "str");
  }
  return sample;
}

}  // namespace

Strings XmlProfile::types() const {
  Strings names;
  for (const SampleType& sample_type : sample_types) {
    names.push_back(sample_type.type);
  }
  return names;
}

std::size_t XmlProfile::column(std::string_view type) const {
  const Strings names = types();
  const auto found = std::find(names.begin(), names.end(), type);
  if (found == names.end()) {
    throw std::runtime_error(fmt::format("no sample type {} among {}", type, join(names, ", ")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

std::uint64_t XmlProfile::total(std::string_view type) const {
  const std::size_t index = column(type);
  std::uint64_t sum = 0;
  for (const Sample& sample : samples) {
    sum += static_cast<std::uint64_t>(sample.values[index]);
  }
  return sum;
}

std::string XmlProfile::module_of(const Location& location) const {
  return location.mapping_id == 0 ? "" : mappings.at(location.mapping_id).filename;
}

std::vector<XmlProfile::Frame> XmlProfile::frames(const Sample& sample) const {
  std::vector<Frame> stack;
  for (const std::uint64_t id : sample.location_ids) {
    const Location& location = locations.at(id);
    if (location.lines.empty()) {
      stack.push_back({.module = module_of(location), .address = location.address});
    }
    for (const Line& line : location.lines) {
      const Function& function = functions.at(line.function_id);
      stack.push_back(
          {function.name, function.filename, line.line, module_of(location), location.address});
    }
  }
  std::reverse(stack.begin(), stack.end());
  return stack;
}

XmlProfile parse_xml(std::string_view text) {
  pugi::xml_document document;
  if (const auto result = document.load_buffer(text.data(), text.size()); !result) {
    throw std::runtime_error(fmt::format("XML at {}: {}", result.offset, result.description()));
  }
  const pugi::xml_node root = document.child("profile");
  XmlProfile profile{.default_sample_type = text_attribute(root, "default_sample_type")};
  for (const pugi::xml_node node : root.children("comment")) {
    profile.comments.push_back(text_attribute(node, "text"));
  }
  for (const pugi::xml_node node : root.children("sample_type")) {
    profile.sample_types.push_back({text_attribute(node, "type"), text_attribute(node, "unit")});
  }
  for (const pugi::xml_node node : root.children("mapping")) {
    add_by_id(profile.mappings, node,
              {text_attribute(node, "filename"), text_attribute(node, "build_id")});
  }
  for (const pugi::xml_node node : root.children("function")) {
    add_by_id(profile.functions, node,
              {text_attribute(node, "name"), text_attribute(node, "system_name"),
               text_attribute(node, "filename"), number_attribute(node, "start_line")});
  }
  for (const pugi::xml_node node : root.children("location")) {
    add_by_id(profile.locations, node, read_location(profile, node));
  }
  for (const pugi::xml_node node : root.children("sample")) {
    profile.samples.push_back(read_sample(profile, node));
  }
  return profile;
}

XmlProfile to_xml(Workspace& workspace, const std::string& arguments) {
  return parse_xml(workspace.convert("-f xml " + arguments));
}

}  // namespace test
