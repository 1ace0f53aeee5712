#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/folded.h"
#include "support/workspace.h"

namespace test {

// A protocol buffer under construction.
class Message {
 public:
  Message& number(unsigned field, std::uint64_t value);
  Message& bytes(unsigned field, std::string_view value);
  Message& message(unsigned field, const Message& value) { return bytes(field, value.str()); }
  Message& packed(unsigned field, const std::vector<std::uint64_t>& values);

  [[nodiscard]] const std::string& str() const { return bytes_; }

 private:
  void varint(std::uint64_t value);

  std::string bytes_;
};

// An uncompressed profile.proto whose one sample type is cycles/count.
std::string pprof_of(const Folded& stacks);

// Runs `go tool pprof` without letting it look at any binary.
std::string go_pprof(Workspace& workspace, const std::string& arguments);

struct PprofCost {
  std::int64_t flat = 0;
  std::int64_t cumulative = 0;
  bool inlined = false;
};

// The rows of `go tool pprof -top`, for a sample type that is a plain count.
std::map<std::string, PprofCost> go_pprof_top(Workspace& workspace, const std::string& arguments);

}  // namespace test
