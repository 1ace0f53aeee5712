#include "views/source_files.h"

#include <filesystem>

#include "base/escaping.h"
#include "base/input.h"
#include "base/text.h"

namespace inlinegrind {
namespace {

std::string without_tabs(std::string_view line) {
  constexpr size_t kTabColumns = 8;
  std::string expanded(take_until(line, '\t'));
  while (!line.empty()) {
    expanded.append(kTabColumns - length_of(expanded) % kTabColumns, ' ');
    expanded += take_until(line, '\t');
  }
  return expanded;
}

bool is_newer(const std::string& path, const std::string& other) {
  // Files that were checked out or unpacked together are written in any order.
  constexpr std::chrono::milliseconds kTogether{100};
  std::error_code first_error;
  std::error_code second_error;
  const auto first = std::filesystem::last_write_time(path, first_error);
  const auto second = std::filesystem::last_write_time(other, second_error);
  return !first_error && !second_error && first - second > kTogether;
}

}  // namespace

std::span<const std::string> SourceFiles::lines(const std::string& path, const Binary* binary) {
  const auto [entry, is_new] = files_.try_emplace({path, binary});
  if (!is_new) return entry->second;
  const std::string text = file_contents(path);
  for (std::string_view rest = text; !rest.empty();)
    entry->second.push_back(printable(without_tabs(trim_right(take_line(rest)))));
  if (!text.empty() && binary != nullptr && is_newer(path, binary->file().path())) {
    diagnostics_.caution("{} is newer than {}, so the lines shown may be the wrong ones", path,
                         binary->file().path());
  }
  return entry->second;
}

}  // namespace inlinegrind
