// GNU's objdump and LLVM's print an instruction alike: its address, a tab, the mnemonic, the
// operands and perhaps a comment, with "<symbol+offset>" after each address among them.
#include "binary/objdump/objdump.h"

#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/io/input.h"
#include "base/text/text.h"
#include "binary/arch/arch.h"
#include "binary/objdump/excerpt.h"

namespace inlinegrind {
namespace {

/// objdump sorts all symbols again for each section.
constexpr size_t kMostRangesInOneRun = 1000;

constexpr std::string_view kCommentMarks = "// @ ; #";

/// The programs that may be able to list the machine, the best first.
std::vector<std::string> objdumps_for(const Arch& machine) {
  std::vector<std::string> programs;
  if (const char* chosen = std::getenv("OBJDUMP"); chosen != nullptr && *chosen != '\0')
    programs.emplace_back(chosen);
  for (std::string_view triplets = machine.objdump_triplets; !triplets.empty();)
    programs.push_back(fmt::format("{}-objdump", take_word(triplets)));
  programs.insert(programs.end(), {"objdump", "llvm-objdump"});
  return programs;
}

/// What the program prints for the file. Empty if it is missing or fails.
std::string output_of_objdump(const std::string& program, const FileDescriptor& file) {
  const std::array<const char*, 6> arguments = {program.c_str(),      "-d",         "-z",
                                                "--no-show-raw-insn", "/dev/stdin", nullptr};
  Pipe pipe;
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, file.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, pipe.writing_end.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, program.c_str(), &actions, nullptr,
                                     const_cast<char* const*>(arguments.data()), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return {};
  pipe.writing_end = {};
  std::string output = Input(source_of(pipe.reading_end.get()), program).read_all();
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return status == 0 ? output : "";
}

bool is_call_mnemonic(std::string_view mnemonic) {
  return is_one_of(mnemonic, "bl blx blr jal jalr");
}

/// Empty for a line that is no instruction.
std::optional<ObjdumpLine> parse_objdump_line(std::string_view line) {
  const std::optional<uint64_t> address = parse_number(trim(take_until(line, ':')), 16);
  // LLVM shows the bytes of data, before a directive such as .word.
  if (const size_t directive = line.find("\t."); directive != std::string_view::npos)
    line.remove_prefix(directive);
  take_until(line, '\t');
  const std::string_view mnemonic = take_word(line);
  if (!address || mnemonic.empty()) return std::nullopt;
  if (is_one_of(mnemonic, kCommentMarks)) return ObjdumpLine{ElfAddress(*address), {"(bad)"}};
  ObjdumpLine parsed{.address = ElfAddress(*address), .is_call = is_call_mnemonic(mnemonic)};
  // Other instructions, such as adrp, name an address that they do not go to.
  const bool is_branch = starts_with_any(mnemonic, "b cb tb j");
  std::string operands;
  bool in_comment = false;
  for (std::string_view previous, word; !(word = take_word(line)).empty(); previous = word) {
    in_comment = in_comment || is_one_of(word, kCommentMarks);
    // The names are the excerpt's, and mean nothing.
    if (!word.starts_with('<')) {
      if (!in_comment) operands += fmt::format("{}{}", operands.empty() ? "" : " ", word);
    } else if (const auto target = parse_hex(previous.substr(previous.rfind(',') + 1));
               target && is_branch) {
      parsed.assembly.target = ElfAddress(*target);
    }
  }
  parsed.assembly.text =
      operands.empty() ? std::string(mnemonic) : fmt::format("{:<6} {}", mnemonic, operands);
  return parsed;
}

/// Adds the lines of the ranges, and returns whether any of `programs` gave them. Those that did
/// not are removed.
bool list_by_any(std::vector<std::string>& programs, Binary& binary,
                 std::span<const ElfRange> ranges, std::vector<ObjdumpLine>& lines) {
  const FileDescriptor excerpt = write_excerpt(binary, ranges);
  const size_t lines_before = lines.size();
  while (excerpt && !programs.empty()) {
    const std::string output = output_of_objdump(programs.front(), excerpt);
    for (std::string_view rest = output; !rest.empty();) {
      if (auto line = parse_objdump_line(take_line(rest))) lines.push_back(std::move(*line));
    }
    if (lines.size() > lines_before) return true;
    programs.erase(programs.begin());
  }
  return false;
}

}  // namespace

bool needs_objdump(const Arch& machine) { return !machine.objdump_triplets.empty(); }

void Objdump::request(Binary& binary, ElfRange range) {
  if (!needs_objdump(binary.file().machine()) || binary.file().code_at(range.begin).empty()) return;
  Job& job = jobs_[&binary];
  job.binary = &binary;
  job.ranges.emplace(range.begin, range);
}

void Objdump::run(Diagnostics& diagnostics) {
  for (auto& [key, job] : jobs_) {
    const Arch& machine = job.binary->file().machine();
    std::vector<std::string> programs = objdumps_for(machine);
    std::vector<ElfRange> ranges;
    ranges.reserve(job.ranges.size());
    for (const auto& [begin, range] : job.ranges) ranges.push_back(range);
    for (std::span<const ElfRange> rest = ranges; !rest.empty();) {
      const std::span<const ElfRange> some = rest.first(std::min(rest.size(), kMostRangesInOneRun));
      rest = rest.subspan(some.size());
      if (list_by_any(programs, *job.binary, some, job.lines)) continue;
      std::string_view triplets = machine.objdump_triplets;
      diagnostics.note(
          "no objdump here can read the code, so its instructions are not shown; install "
          "{}-objdump or llvm-objdump, or name one in OBJDUMP",
          take_word(triplets));
      break;
    }
    // One symbol may lie inside another.
    std::ranges::stable_sort(job.lines, {}, &ObjdumpLine::address);
    const auto repeated = std::ranges::unique(job.lines, {}, &ObjdumpLine::address);
    job.lines.erase(repeated.begin(), repeated.end());
  }
}

std::span<const ObjdumpLine> Objdump::lines_in(const Binary& binary, ElfRange range) const {
  const auto job = jobs_.find(&binary);
  if (job == jobs_.end()) return {};
  const std::vector<ObjdumpLine>& lines = job->second.lines;
  return {std::ranges::lower_bound(lines, range.begin, {}, &ObjdumpLine::address),
          std::ranges::lower_bound(lines, range.end, {}, &ObjdumpLine::address)};
}

}  // namespace inlinegrind
