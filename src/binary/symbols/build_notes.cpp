// A binary may say how it was compiled in several places, each of which covers a different amount
// of code: a function, a unit, a range of addresses or the whole object. The compiler and the
// optimization level are each taken from the most specific place that has them. A section without
// addresses may mix the notes of many units, so it counts only if its entries agree, or if there
// are many and nearly all agree.

#include "binary/symbols/build_notes.h"

#include <array>
#include <map>
#include <set>

#include "base/text/text.h"
#include "binary/elf/elf_file.h"

namespace inlinegrind {
namespace {

constexpr uint32_t kOpenNote = 0x100;
constexpr uint32_t kFunctionNote = 0x101;
// How the names of two notes start: a number called GOW, and a string with the code for "tool".
constexpr std::string_view kGowNote{"GA*GOW\0", 7};
constexpr std::string_view kToolNote = "GA$\5";

/// Decodes annobin's GOW word. -Os, -Ofast and -Og have bits that outrank the level.
std::string level_in_gow(uint64_t word) {
  constexpr unsigned kLevelShift = 9;
  constexpr uint64_t kLevelMask = 3;
  constexpr uint64_t kForSize = 1 << 11;
  constexpr uint64_t kFast = 1 << 12;
  constexpr uint64_t kForDebugging = 1 << 13;
  if ((word & kForSize) != 0) return "-Os";
  if ((word & kFast) != 0) return "-Ofast";
  if ((word & kForDebugging) != 0) return "-Og";
  return fmt::format("-O{}", word >> kLevelShift & kLevelMask);
}

/// Reads "GNU C17 12.2.0 -g -O2" or "clang version 14.0.6 /usr/bin/clang -O2 x.c".
BuildFlags parse_command_line(std::string_view line, std::string_view source) {
  BuildFlags flags{.source = source};
  bool has_options = false;
  for (std::string_view word; !(word = take_word(line)).empty();) {
    if (word.starts_with("-O")) flags.optimization = word == "-O" ? "-O1" : word;
    if (!has_options && word.starts_with('/')) word = flags.compiler.empty() ? base_name(word) : "";
    has_options = has_options || word.starts_with('-');
    if (!has_options && !word.empty())
      flags.compiler.append(flags.compiler.empty() ? "" : " ").append(word);
  }
  // Where options were recorded at all, the lack of -O is the default level.
  const bool defaults_to_none =
      flags.compiler.starts_with("GNU ") || contains(flags.compiler, "clang");
  if (has_options && defaults_to_none && flags.optimization.empty() &&
      !flags.compiler.starts_with("GNU AS")) {
    flags.optimization = "-O0";
  }
  return flags;
}

std::string agreed(const std::set<std::string>& values) {
  return values.size() == 1 ? *values.begin() : "";
}

}  // namespace

BuildNotes::BuildNotes(const BuildSections& sections) {
  for (const ByteCursor& notes : sections.attributes) read_attributes(notes, sections.is_64_bit);
  read_strings(sections.strings);
  read_command_lines(sections.command_lines);
}

void BuildNotes::read_attributes(ByteCursor notes, bool is_64_bit) {
  // A note without addresses has those of the previous note of its own type.
  std::array<ElfRange, 2> current{};
  while (!notes.empty()) {
    ElfNote note = take_note(notes);
    if (note.type != kOpenNote && note.type != kFunctionNote) continue;
    ElfRange& range = current.at(note.type - kOpenNote);
    if (note.description.size() >= 2 * sizeof(uint32_t)) {
      const bool wide = is_64_bit && note.description.size() >= 2 * sizeof(uint64_t);
      range = {ElfAddress(note.description.word(wide)), ElfAddress(note.description.word(wide))};
    }
    RangeNote fact{range, note.type == kFunctionNote};
    std::string_view name = note.name;
    if (consume_prefix(name, kGowNote)) {
      uint64_t word = 0;
      for (size_t byte = 0; byte < std::min<size_t>(name.size(), sizeof(word)); ++byte) {
        word |= uint64_t{static_cast<uint8_t>(name[byte])} << (8 * byte);
      }
      fact.optimization = level_in_gow(word);
    } else if (consume_prefix(name, kToolNote) && !name.starts_with("annobin") &&
               !name.starts_with("plugin")) {
      // Other tool notes name the compiler that built the plugin.
      consume_prefix(name, "running ");
      consume_prefix(name, "on ");
      fact.compiler = ByteCursor(name).c_string();
    } else {
      continue;
    }
    if (range.begin < range.end) ranges_.push_back(std::move(fact));
  }
}

void BuildNotes::read_strings(std::string_view strings) {
  std::set<std::string> compilers;
  std::set<std::string> levels;
  while (!strings.empty()) {
    std::string_view note = take_until(strings, '\0');
    if (consume_prefix(note, "RV:")) {
      consume_prefix(note, "running ");
      compilers.emplace(note);
    } else if (consume_prefix(note, "GW:")) {
      const auto word = parse_hex(take_word(note));
      if (!word) continue;
      note = trim(note);
      const std::string_view file = take_until(note, ':');
      if (file.empty()) levels.insert(level_in_gow(*word));
      if (!file.empty()) named_.push_back({file, note, level_in_gow(*word)});
    }
  }
  from_strings_ = {agreed(compilers), agreed(levels), ".annobin.notes, whole object"};

  // Some builds name every file, and then the usual level is known even where the file is not.
  constexpr size_t kManyFiles = 20;
  constexpr size_t kNearlyAllPercent = 95;
  std::map<std::string, size_t> files_at;
  for (const NamedLevel& named : named_) ++files_at[named.optimization];
  for (const auto& [level, files] : files_at) {
    if (levels.empty() && files >= kManyFiles && files * 100 >= named_.size() * kNearlyAllPercent) {
      from_strings_ = {agreed(compilers), level,
                       ".annobin.notes, nearly all of the object's files"};
    }
  }
}

void BuildNotes::read_command_lines(std::string_view lines) {
  std::set<std::string> compilers;
  std::set<std::string> levels;
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\0');
    // Before version 11, GCC wrote each option as a string of its own.
    const BuildFlags flags = parse_command_line(line, {});
    if (!flags.compiler.empty() && contains(line, " -")) compilers.insert(flags.compiler);
    if (!flags.optimization.empty()) levels.insert(flags.optimization);
  }
  from_command_lines_ = {agreed(compilers), agreed(levels), ".GCC.command.line, whole object"};
}

// Merged notes have widened ranges that overlap.
BuildFlags BuildNotes::narrowest(ElfAddress address, bool for_function) const {
  BuildFlags flags{.source = for_function ? "annobin function note" : "annobin note"};
  uint64_t compiler_width = ~uint64_t{0};
  uint64_t level_width = ~uint64_t{0};
  for (const RangeNote& note : ranges_) {
    if (note.for_function != for_function || !note.range.contains(address)) continue;
    const bool is_level = !note.optimization.empty();
    uint64_t& best = is_level ? level_width : compiler_width;
    if (note.range.end - note.range.begin >= best) continue;
    best = note.range.end - note.range.begin;
    (is_level ? flags.optimization : flags.compiler) = is_level ? note.optimization : note.compiler;
  }
  return flags;
}

BuildFlags BuildNotes::flags_of(ElfAddress address, std::string_view symbol,
                                std::string_view producer, std::string_view file) const {
  BuildFlags for_function{.source = ".annobin.notes"};
  BuildFlags for_file{.source = ".annobin.notes"};
  for (const NamedLevel& named : named_) {
    const bool same_file = base_name(named.file) == base_name(file);
    if (named.function.empty() && same_file) for_file.optimization = named.optimization;
    if (!symbol.empty() && named.function == symbol && (same_file || file.empty())) {
      for_function.optimization = named.optimization;
    }
  }
  BuildFlags result;
  for (const BuildFlags& flags :
       {narrowest(address, true), for_function, parse_command_line(producer, "DW_AT_producer"),
        for_file, narrowest(address, false), from_strings_, from_command_lines_}) {
    if (result.compiler.empty() && !flags.compiler.empty()) {
      result.compiler = flags.compiler;
      if (result.source.empty()) result.source = flags.source;
    }
    if (result.optimization.empty() && !flags.optimization.empty()) {
      result.optimization = flags.optimization;
      result.source = flags.source;
    }
  }
  return result;
}

}  // namespace inlinegrind
