#include "formats/html/source_excerpts.h"

#include <algorithm>
#include <cmath>

#include "views/source_files.h"

namespace inlinegrind {
namespace {

constexpr double kLeastShare = 0.001;
/// Of all files together, before compression.
constexpr size_t kMostBytes = size_t{3} << 20;
constexpr uintmax_t kLongestWholeFile = uintmax_t{256} << 10;
/// Lines on either side of one that has a cost.
constexpr uint32_t kContext = 12;

/// By number.
using NumberedLines = std::map<uint64_t, std::string>;

/// Stops once they are longer than `room`.
NumberedLines lines_near(const SourceText& text, const std::set<uint32_t>& wanted, bool is_whole,
                         size_t room) {
  NumberedLines lines;
  size_t bytes = 0;
  uint64_t next = 1;
  for (const uint64_t costly : wanted) {
    if (bytes > room) break;
    if (!is_whole && costly > kContext) next = std::max(next, costly - kContext);
    for (std::string& line : text.lines(next, is_whole ? text.line_count() : costly + kContext)) {
      bytes += line.size();
      lines[next++] = std::move(line);
    }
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

Json SourceExcerpts::json(const WriteContext& context) const {
  SourceFiles files(profile_, context.binaries, context.names, context.own_directories);
  std::vector<Json> sources;
  std::vector<std::string> embedded;
  size_t room = kMostBytes;
  for (const StringId id : hot_files()) {
    const SourceFile& file = files.open(std::string(profile_.strings[id]));
    if (file.withheld == Withheld::kMissing) continue;
    const bool is_whole = code_.is_own(id) && file.text.bytes() <= kLongestWholeFile;
    const NumberedLines lines = lines_near(file.text, candidates_.at(id).lines, is_whole, room);
    Json source = json_object({{"file", code_.number_of(id)},
                               {"withheld", file.reason},
                               {"number", json_list(lines, &NumberedLines::value_type::first)},
                               {"text", json_list(lines, &NumberedLines::value_type::second)}});
    if (source.text.size() > room) continue;
    room -= source.text.size();
    if (!lines.empty()) embedded.push_back(file.text.path());
    sources.push_back(std::move(source));
  }
  files.report(context.diagnostics);
  if (!embedded.empty()) {
    context.diagnostics.note("the page holds source text from {}; --no-source leaves it out",
                             files.origins_of(embedded));
  }
  return json_list(sources);
}

}  // namespace inlinegrind
