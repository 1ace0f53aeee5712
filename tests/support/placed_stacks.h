#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace test {

struct PlacedOptions {
  std::string event = "samples";
  std::string unit = "count";
  // Of the frames that name no module of their own.
  std::string module = "/work/app";
  std::string build_id;
  std::string thread;
};

// An XML profile of stacks whose frames, outermost first and separated by ";", are each
// "NAME|FILE|DECLARING LINE|LINE|MODULE". Fields may be left off the end. A frame that starts with
// "+" is inlined into the one before it.
std::string placed_stacks(const std::vector<std::pair<std::string, std::int64_t>>& stacks,
                          const PlacedOptions& options = {});

}  // namespace test
