#pragma once

#include <absl/container/node_hash_map.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/escaping.h"
#include "base/input.h"
#include "base/text.h"

namespace inlinegrind {

/// Reads each source file once.
class SourceFiles {
 public:
  /// Without its indent, and safe for a terminal. Empty if the file or the line is missing.
  std::string line(const std::string& path, uint32_t number) {
    const auto [entry, inserted] = files_.try_emplace(path);
    File& file = entry->second;
    if (inserted) {
      file.text = file_contents(path);
      std::replace(file.text.begin(), file.text.end(), '\t', ' ');
      for (std::string_view rest = file.text; !rest.empty();)
        file.lines.push_back(trim(take_line(rest)));
    }
    return number >= 1 && number <= file.lines.size() ? printable(file.lines[number - 1]) : "";
  }

 private:
  struct File {
    std::string text;
    std::vector<std::string_view> lines;
  };
  absl::node_hash_map<std::string, File> files_;
};

}  // namespace inlinegrind
