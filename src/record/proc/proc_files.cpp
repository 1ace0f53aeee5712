#include "record/proc/proc_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text/text.h"
#include "binary/search/file_identity.h"

namespace inlinegrind {
namespace {

uint64_t take_count(std::string_view& text) {
  return parse_number<uint64_t>(take_word(text)).value_or(0);
}

void skip_fields(std::string_view& text, int count) {
  while (count-- > 0) take_word(text);
}

ProcessorTime take_ticks(std::string_view& text) {
  static const uint64_t kTick = 1000 * kMillisecond / ::sysconf(_SC_CLK_TCK);
  return {take_count(text) * kTick, take_count(text) * kTick};
}

std::vector<pid_t> numbered_entries(const std::string& directory) {
  std::vector<pid_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto number = parse_number<pid_t>(base_name(entry->path().native())))
      numbers.push_back(*number);
  }
  return numbers;
}

/// Through any thread that lives, because a main thread that has ended shows nothing any more.
std::string live_directory_of(pid_t pid) {
  const std::optional<TaskStat> stat = TaskStat::of_process(pid);
  const std::vector<pid_t> threads =
      stat && stat->has_ended() ? threads_of(pid) : std::vector<pid_t>();
  return fmt::format("/proc/{}", threads.empty() ? pid : threads.back());
}

}  // namespace

uint64_t nanos_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return nanoseconds_of(time);
}

ProcFile::ProcFile(pid_t tid, std::string_view name)
    : path_(fmt::format("/proc/{0}/task/{0}/{1}", tid, name)) {}

std::string_view ProcFile::read() {
  constexpr size_t kPiece = 2048;
  static std::string text;
  const bool is_new = !file_;
  if (is_new) file_ = FileDescriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  size_t size = 0;
  for (;;) {
    if (text.size() < size + 2 * kPiece) text.resize(2 * (size + kPiece));
    const ssize_t count =
        ::pread(file_.get(), &text[size], text.size() - size, static_cast<off_t>(size));
    size += std::max<ssize_t>(count, 0);
    // A long file comes in pieces of nearly a page, so a file that is read often takes one call.
    if (count <= 0 || (!is_new && size < kPiece)) break;
  }
  if (is_new && file_ && !is_spare(file_)) file_ = {};
  return {text.data(), size};
}

std::string_view field_in(std::string_view text, std::string_view name) {
  while (!text.empty()) {
    std::string_view line = take_line(text);
    if (line.starts_with(name) && trim(take_until(line, ':')) == name) return trim(line);
  }
  return {};
}

std::optional<TaskStat> TaskStat::parse(std::string_view text) {
  // The name may hold blanks and brackets.
  const size_t open = text.find('(');
  const size_t close = text.rfind(") ");
  if (close == std::string_view::npos || open > close || close + 2 == text.size())
    return std::nullopt;
  TaskStat stat{.name = std::string(text.substr(open + 1, close - open - 1)),
                .state = text[close + 2]};
  text.remove_prefix(close + 3);
  stat.parent = static_cast<pid_t>(take_count(text));
  stat.group = static_cast<pid_t>(take_count(text));
  skip_fields(text, 8);
  stat.own = take_ticks(text);
  stat.of_reaped_children = take_ticks(text);
  skip_fields(text, 2);
  stat.threads = take_count(text);
  skip_fields(text, 7);
  stat.stack_start = take_count(text);
  return stat;
}

std::optional<TaskStat> TaskStat::of_process(pid_t pid) {
  return parse(ProcFile(fmt::format("/proc/{}/stat", pid)).read());
}

std::optional<SchedulerTimes> SchedulerTimes::parse(std::string_view text) {
  if (text.empty()) return std::nullopt;
  text = take_line(text);
  return SchedulerTimes{take_count(text), take_count(text), take_count(text)};
}

std::optional<BlockedCall> BlockedCall::parse(std::string_view text) {
  text = take_line(text);
  const std::optional<int64_t> number = parse_number<int64_t>(take_word(text));
  if (!number) return std::nullopt;  // "running"
  const auto take_value = [&] { return parse_hex(take_word(text)).value_or(0); };
  BlockedCall blocked{{*number}};
  if (*number >= 0) std::ranges::generate(blocked.call.arguments, take_value);
  blocked.stack_pointer = take_value();
  blocked.program_counter = take_value();
  return blocked;
}

std::vector<pid_t> threads_of(pid_t pid) {
  return numbered_entries(fmt::format("/proc/{}/task", pid));
}

std::optional<pid_t> process_of_thread(pid_t tid) {
  return parse_number<pid_t>(field_in(ProcFile(tid, "status").read(), "Tgid"));
}

bool is_alive(pid_t pid) {
  const std::optional<TaskStat> stat = TaskStat::parse(ProcFile(pid, "stat").read());
  return stat && (!stat->has_ended() || stat->threads > 1);
}

std::vector<pid_t> process_tree(std::span<const pid_t> roots, pid_t skipped) {
  std::multimap<pid_t, pid_t> children;
  std::vector<pid_t> tree;
  for (const pid_t pid : numbered_entries("/proc")) {
    const std::optional<TaskStat> stat = TaskStat::parse(ProcFile(pid, "stat").read());
    if (!stat || pid == skipped) continue;
    if (std::ranges::count(roots, pid) != 0) {
      tree.push_back(pid);
    } else {
      children.emplace(stat->parent, pid);
    }
  }
  for (size_t index = 0; index < tree.size(); ++index) {
    for (auto [child, end] = children.equal_range(tree[index]); child != end; ++child)
      tree.push_back(child->second);
  }
  return tree;
}

std::vector<std::string> command_of(pid_t pid) {
  std::vector<std::string> words;
  for (std::string_view rest = ProcFile(live_directory_of(pid) + "/cmdline").read(); !rest.empty();)
    words.emplace_back(take_until(rest, '\0'));
  return words;
}

std::string file_arguments_of(pid_t pid) {
  constexpr size_t kMostNames = 3;
  constexpr size_t kMostTried = 400;
  const std::vector<std::string> words = command_of(pid);
  const std::string directory = live_directory_of(pid);
  std::vector<std::string_view> names;
  for (size_t index = 1; index < std::min(words.size(), kMostTried); ++index) {
    const std::string& word = words[index];
    // A compiler's output may be left from an earlier build, and says nothing new.
    if (word.starts_with('-') || words[index - 1] == "-o" || names.size() == kMostNames) continue;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(
            directory + (word.starts_with('/') ? "/root" : "/cwd/") + word, ignored) &&
        std::ranges::count(names, base_name(word)) == 0)
      names.push_back(base_name(word));
  }
  return fmt::format("{}", fmt::join(names, " "));
}

}  // namespace inlinegrind
