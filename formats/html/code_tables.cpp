#include "formats/html/code_tables.h"

#include <algorithm>
#include <cmath>

#include "views/source_files.h"

namespace inlinegrind {
namespace {

constexpr double kLeastShare = 0.001;
/// The most source text in a page, before compression.
constexpr size_t kMostBytes = size_t{3} << 20;
constexpr uintmax_t kLongestWholeFile = uintmax_t{256} << 10;
/// Lines on either side of one that has a cost.
constexpr uint32_t kContext = 12;

/// By number.
using NumberedLines = std::map<uint64_t, std::string>;

/// The wanted lines with their context, or the whole file. Stops once they exceed `room` bytes.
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

CodeTables::CodeTables(const WriteContext& context, const SampleTree& tree,
                       IdVector<FunctionId, Family> families)
    : context_(context), profile_(context.profile), tree_(tree), families_(std::move(families)) {
  for (const TreeFrame& frame : tree.frames) {
    functions_.intern(frame.function);
    for (const StringId file : {frame.file, profile_.functions[frame.function].file}) {
      if (file != kEmptyString) files_.intern(file);
    }
    if (frame.file == kEmptyString || frame.line == 0) continue;
    lines_.intern({frame.file, frame.line});
    if (families_[frame.function] == Family::kOwn) own_files_.insert(frame.file);
  }
}

Json CodeTables::json() const {
  return json_object({
      {"files", json_list(files_, [&](StringId file) { return profile_.strings[file]; })},
      {"functions", functions_json()},
      {"lines", json_object({
                    {"file", json_list(lines_, [&](Line line) { return number_of(line.file); })},
                    {"number", json_list(lines_, &Line::number)},
                })},
      {"places", places_json()},
  });
}

Json CodeTables::functions_json() const {
  const auto column = [&](auto project) { return json_list(functions_, project); };
  const auto full_name = [&](FunctionId id) {
    const std::string full = context_.spellings.of(id, NameStyle::kFull);
    return full == profile_.name_of(id) ? "" : full;
  };
  const auto module_path = [&](FunctionId id) -> std::string_view {
    return profile_.modules()[profile_.functions[id].module].path;
  };
  return json_object({
      {"name", column([&](FunctionId id) { return profile_.name_of(id); })},
      {"fullName", column(full_name)},
      {"module", column(module_path)},
      {"file", column([&](FunctionId id) { return number_of(profile_.functions[id].file); })},
      {"line", column([&](FunctionId id) { return profile_.functions[id].line; })},
      {"isMark", column([&](FunctionId id) { return is_mark_kind(profile_.functions[id].kind); })},
      {"family", column([&](FunctionId id) { return name_of(families_[id]); })},
  });
}

Json CodeTables::places_json() const {
  const auto column = [&](auto project) { return json_list(tree_.frames, project); };
  return json_object({
      {"function", column([&](const TreeFrame& frame) { return functions_.find(frame.function); })},
      {"line",
       column([&](const TreeFrame& frame) { return lines_.find({frame.file, frame.line}); })},
      {"inlined", column(&TreeFrame::inlined)},
      {"restored", column(&TreeFrame::restored)},
  });
}

Json source_excerpts(const WriteContext& context, const CodeTables& code,
                     const std::map<EventId, std::span<const FileCosts>>& costs) {
  const Profile& profile = context.profile;
  struct Candidate {
    /// The file's largest share of any event.
    double share = 0;
    std::set<uint32_t> lines;
  };
  std::map<StringId, Candidate> candidates;
  for (const auto& [event, files] : costs) {
    const double whole = std::max(std::abs(static_cast<double>(profile.total(event))), 1.0);
    for (const FileCosts& file : files) {
      if (file.lines.empty()) continue;
      auto& [share, lines] = candidates[file.file];
      for (const auto& line : file.lines) lines.insert(line.first);
      share = std::max(share, std::abs(static_cast<double>(file.whole.inclusive)) / whole);
    }
  }
  std::vector<StringId> hot_files;
  for (const auto& [file, candidate] : candidates) {
    if (candidate.share >= kLeastShare) hot_files.push_back(file);
  }
  std::ranges::stable_sort(hot_files, std::greater(), [&](StringId file) {
    return std::pair(code.is_own(file), candidates.at(file).share);
  });

  SourceFiles files(profile, context.binaries, context.names, context.own_directories);
  std::vector<Json> sources;
  std::vector<std::string> embedded;
  size_t room = kMostBytes;
  for (const StringId id : hot_files) {
    const SourceFile& file = files.open(std::string(profile.strings[id]));
    if (file.withheld == Withheld::kMissing) continue;
    const bool is_whole = code.is_own(id) && file.text.bytes() <= kLongestWholeFile;
    const NumberedLines lines = lines_near(file.text, candidates.at(id).lines, is_whole, room);
    Json source = json_object({{"file", code.number_of(id)},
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
