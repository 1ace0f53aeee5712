#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/workspace.h"

namespace test {

// The XML output. Maps are keyed by id, and id 0 means none.
struct XmlProfile {
  struct SampleType {
    std::string type;
    std::string unit;
  };
  struct Mapping {
    std::string filename;
    std::string build_id;
  };
  struct Function {
    std::string name;
    std::string system_name;
    std::string filename;
    std::uint64_t start_line = 0;
  };
  struct Line {
    std::uint64_t function_id = 0;
    std::uint64_t line = 0;
  };
  struct Location {
    std::uint64_t mapping_id = 0;
    std::uint64_t address = 0;
    std::vector<Line> lines;  // innermost first
  };
  struct Sample {
    std::vector<std::uint64_t> location_ids;  // leaf first
    std::vector<std::int64_t> values;
    std::map<std::string, std::string> labels;  // numbers in decimal
  };
  // One line of a location, with its references followed.
  struct Frame {
    std::string name;  // empty if unresolved
    std::string file;
    std::uint64_t line = 0;
    std::string module;
    std::uint64_t address = 0;
  };

  std::string default_sample_type;
  Strings comments;
  std::vector<SampleType> sample_types;
  std::map<std::uint64_t, Mapping> mappings;
  std::map<std::uint64_t, Function> functions;
  std::map<std::uint64_t, Location> locations;
  std::vector<Sample> samples;

  [[nodiscard]] Strings types() const;
  [[nodiscard]] std::size_t column(std::string_view type) const;  // throws if absent
  [[nodiscard]] std::uint64_t total(std::string_view type) const;
  [[nodiscard]] std::string module_of(const Location& location) const;
  [[nodiscard]] std::vector<Frame> frames(const Sample& sample) const;  // outermost first
};

// Throws if the text is not well-formed, an id repeats or a reference dangles.
XmlProfile parse_xml(std::string_view text);

// Runs `inlinegrind -f xml ARGUMENTS`.
XmlProfile to_xml(Workspace& workspace, const std::string& arguments);

}  // namespace test
