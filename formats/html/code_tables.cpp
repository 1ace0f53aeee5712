#include "formats/html/code_tables.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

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

CodeTables::CodeTables(const WriteContext& context, std::span<const FrameTree* const> trees,
                       const MachineCode& machine_code, IdVector<FunctionId, Family> families)
    : context_(context),
      profile_(context.profile),
      machine_code_(machine_code),
      families_(std::move(families)) {
  for (const FrameTree* tree : trees)
    places_.insert(places_.end(), tree->frames.begin(), tree->frames.end());
  for (const TreeFrame& frame : places_) {
    functions_.intern(frame.function);
    for (const StringId file : {frame.file, profile_.functions[frame.function].file}) {
      if (file != kEmptyString && !number_of(file))
        file_numbers_[file] = add_file(profile_.strings[file]);
    }
    if (frame.file == kEmptyString || frame.line == 0) continue;
    lines_.intern({number_of(frame.file), frame.line});
    if (families_[frame.function] == Family::kOwn) own_files_.insert(frame.file);
  }
  machine_json_ = machine_code.json([&](const std::string& path, uint32_t line) -> int64_t {
    return lines_.intern({add_file(path), line}).index();
  });
}

/// Valgrind keeps the "." and ".." in a path, and the debug information names the same file
/// without.
CodeTables::FileNumber CodeTables::add_file(std::string_view path) {
  const FileNumber number = normal_paths_.intern(std::filesystem::path(path).lexically_normal());
  if (number.index() == files_.size()) files_.push(std::string(path));
  return number;
}

CodeTables::FileNumber CodeTables::number_of(StringId file) const {
  const auto found = file_numbers_.find(file);
  return found != file_numbers_.end() ? found->second : FileNumber();
}

Json CodeTables::json() const {
  return json_object({
      {"files", json_list(files_)},
      {"functions", functions_json()},
      {"lines", json_object({
                    {"file", json_list(lines_, &Line::file)},
                    {"number", json_list(lines_, &Line::number)},
                })},
      {"places", places_json()},
      {"machine", machine_json_},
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
  // Valgrind calls a function "f'2" where it recurs, and "f" has all of that cost too.
  std::set<std::pair<ModuleId, std::string>> nodes;
  const auto full_name_of = [&](FunctionId id) {
    return context_.spellings.of(id, NameStyle::kFull);
  };
  for (const FunctionId id : functions_) {
    const Function& function = profile_.functions[id];
    if (function.from_call_graph) nodes.emplace(function.module, full_name_of(id));
  }
  const auto is_nested = [&](FunctionId id) {
    if (!profile_.functions[id].from_call_graph) return false;
    const std::string name = full_name_of(id);
    const std::string first(without_context(name));
    return first != name && nodes.contains({profile_.functions[id].module, first});
  };
  return json_object({
      {"isNested", column(is_nested)},
      {"name", column([&](FunctionId id) { return profile_.name_of(id); })},
      {"fullName", column(full_name)},
      {"labels",
       column([&](FunctionId id) { return json_list(shorter_names(profile_.name_of(id))); })},
      {"module", column(module_path)},
      {"file", column([&](FunctionId id) { return number_of(profile_.functions[id].file); })},
      {"line", column([&](FunctionId id) { return profile_.functions[id].line; })},
      {"isMark", column([&](FunctionId id) { return is_mark_kind(profile_.functions[id].kind); })},
      {"family", column([&](FunctionId id) { return name_of(families_[id]); })},
  });
}

Json CodeTables::places_json() const {
  const auto column = [&](auto project) { return json_list(places_, project); };
  return json_object({
      {"function", column([&](const TreeFrame& frame) { return functions_.find(frame.function); })},
      {"line", column([&](const TreeFrame& frame) { return number_of(frame.file, frame.line); })},
      {"inlined", column(&TreeFrame::inlined)},
      {"restored", column(&TreeFrame::restored)},
      {"isArc", column(&TreeFrame::is_arc)},
      {"instruction", column([&](const TreeFrame& frame) {
         return machine_code_.instruction_at(frame.location);
       })},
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
  std::map<CodeTables::FileNumber, StringId> spellings;
  for (const auto& [event, files] : costs) {
    const double whole = std::max(std::abs(static_cast<double>(profile.total(event))), 1.0);
    for (const FileCosts& file : files) {
      if (file.lines.empty()) continue;
      const StringId first =
          spellings.try_emplace(code.number_of(file.file), file.file).first->second;
      auto& [share, lines] = candidates[first];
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
  std::vector<std::string> held;
  if (!embedded.empty()) held.push_back("source text from " + files.origins_of(embedded));
  if (const std::set<std::string>& modules = code.machine_code().modules(); !modules.empty())
    held.push_back(fmt::format("machine code from {}", fmt::join(modules, ", ")));
  if (!held.empty()) {
    context.diagnostics.note("the page holds {}; --no-source leaves it out",
                             fmt::join(held, ", and "));
  }
  return json_list(sources);
}

}  // namespace inlinegrind
