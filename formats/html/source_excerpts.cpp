#include "formats/html/source_excerpts.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/text.h"
#include "base/wording.h"
#include "views/source_files.h"

namespace inlinegrind {
namespace {

constexpr double kLeastShare = 0.001;
/// Of all files together, before compression.
constexpr size_t kMostBytes = size_t{3} << 20;
constexpr uintmax_t kLongestWholeFile = uintmax_t{256} << 10;
/// Anything larger is not read at all.
constexpr uintmax_t kLongestFile = uintmax_t{64} << 20;
/// Lines on either side of one that has a cost.
constexpr uint32_t kContext = 12;

/// By number.
using NumberedLines = std::map<uint32_t, std::string_view>;

NumberedLines lines_near(std::span<const std::string> all, const std::set<uint32_t>& wanted,
                         bool is_whole) {
  constexpr size_t kLongestLine = 1000;
  NumberedLines lines;
  for (uint32_t number = 1; number <= all.size(); ++number) {
    const auto nearest = wanted.lower_bound(number - std::min(number, kContext));
    if (is_whole || (nearest != wanted.end() && *nearest <= number + kContext))
      lines[number] = std::string_view(all[number - 1]).substr(0, kLongestLine);
  }
  return lines;
}

}  // namespace

void SourceExcerpts::consider(std::span<const FileCosts> files, EventId event) {
  const double whole = std::max(std::abs(static_cast<double>(profile_.total(event))), 1.0);
  for (const FileCosts& file : files) {
    if (file.lines.empty()) continue;
    Candidate& candidate = candidates_[file.file];
    for (const auto& [line, costs] : file.lines) candidate.lines.insert(line);
    candidate.share =
        std::max(candidate.share, std::abs(static_cast<double>(file.whole.inclusive)) / whole);
  }
}

std::vector<StringId> SourceExcerpts::hot_files() const {
  std::vector<StringId> files;
  for (const auto& [file, candidate] : candidates_) {
    if (candidate.share >= kLeastShare) files.push_back(file);
  }
  std::ranges::stable_sort(files, std::greater(), [&](StringId file) {
    return std::pair(code_.is_own(file), candidates_.at(file).share);
  });
  return files;
}

Json SourceExcerpts::json(const BinaryStore& binaries, Diagnostics& diagnostics) const {
  std::vector<Json> sources;
  std::string_view first_path;
  size_t room = kMostBytes;
  for (const StringId file : hot_files()) {
    const std::string path(profile_.strings[file]);
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size > kLongestFile) continue;

    SourceFiles reader(diagnostics);
    const auto all = reader.lines(path, binaries.opened(code_.module_of(file)));
    const std::set<uint32_t>& wanted = candidates_.at(file).lines;
    const NumberedLines lines =
        lines_near(all, wanted, code_.is_own(file) && size <= kLongestWholeFile);
    Json source = json_object({{"file", code_.number_of(file)},
                               {"changed", *wanted.rbegin() > all.size()},
                               {"number", json_list(lines, &NumberedLines::value_type::first)},
                               {"text", json_list(lines, &NumberedLines::value_type::second)}});
    if (lines.empty() || source.text.size() > room) continue;
    room -= source.text.size();
    if (sources.empty()) first_path = profile_.strings[file];
    sources.push_back(std::move(source));
  }
  if (!sources.empty()) {
    diagnostics.note(
        "the page holds source text from {}{}; --no-source leaves it out", base_name(first_path),
        sources.size() > 1 ? " and " + count_of(sources.size() - 1, "other file") : "");
  }
  return json_list(sources);
}

}  // namespace inlinegrind
