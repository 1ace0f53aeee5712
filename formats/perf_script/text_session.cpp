#include "formats/perf_script/text_session.h"

#include <fmt/ranges.h>
#include <sys/sysmacros.h>

#include <array>
#include <ctime>

#include "base/text/wording.h"

namespace inlinegrind {
namespace {

/// What a line of --show-switch-events or --show-task-events says of a thread's life. `labels` are
/// those of the line's own header.
std::optional<ThreadChange> thread_change_in(const HeaderLine& line, LabelsId labels) {
  using Kind = ThreadChange::Kind;
  std::string_view text = trim(line.rest);
  if (!consume_prefix(text, "PERF_RECORD_")) return std::nullopt;
  ThreadChange change{.time = line.time.value_or(0)};
  std::optional<int32_t> tid;
  if (change.time == 0) {
    // perf makes these up for running threads: "COMM: demo:400/412".
    if (text.starts_with("COMM")) tid = parse_number<int32_t>(text.substr(text.rfind('/') + 1));
  } else if (text.starts_with("FORK(") || text.starts_with("EXIT(")) {  // "(400:412):(1:1)"
    change.kind = text.starts_with("FORK") ? Kind::kBorn : Kind::kEnded;
    take_until(text, ':');
    tid = parse_number<int32_t>(take_until(text, ')'));
    if (change.kind == Kind::kBorn) {
      text.remove_prefix(text.rfind(':') + 1);
      change.creator = parse_number<int32_t>(take_until(text, ')')).value_or(0);
    }
  } else if (text.starts_with("COMM exec")) {
    change.kind = Kind::kExecuted;
    tid = parse_number<int32_t>(text.substr(text.rfind('/') + 1));
  } else if (take_word(text).starts_with("SWITCH")) {  // "SWITCH_CPU_WIDE OUT preempt  next..."
    change.kind = Kind::kResumed;
    if (take_word(text) == "OUT")
      change.kind = take_word(text) == "preempt" ? Kind::kPreempted : Kind::kBlocked;
    change.labels = labels;
    tid = line.tid;
  }
  if (!tid) return std::nullopt;
  change.tid = *tid;
  return change;
}

struct MappedCode {
  int32_t pid;
  Placement placement;
};

int32_t take_id(std::string_view& text, char separator) {
  return parse_number<int32_t>(trim(take_until(text, separator))).value_or(-1);
}

/// "400/412: [0x1000(0x2000) @ 0x1000 08:01 77 0]: r-xp /opt/demo", with "<build id>" or nothing
/// for the last three numbers.
std::optional<MappedCode> apply_mmap(std::string_view text, Tasks& tasks) {
  MapEvent event{.pid = take_id(text, '/')};
  take_until(text, '[');
  const auto start = parse_hex(take_until(text, '('));
  const auto size = parse_hex(take_until(text, ')'));
  take_until(text, '@');
  std::string_view details = take_until(text, ']');
  const auto offset = parse_hex(take_word(details));
  if (!start || !size || !offset || !consume_prefix(text, ":")) return std::nullopt;

  Module& module = event.module;
  module.placement = {RuntimeAddress(*start), *size, FileOffset(*offset)};
  std::string_view device = take_word(details);
  if (consume_prefix(device, "<")) {
    module.build_id = take_until(device, '>');
  } else if (!device.empty()) {
    const auto major = static_cast<unsigned>(parse_hex(take_until(device, ':')).value_or(0));
    module.identity = {makedev(major, static_cast<unsigned>(parse_hex(device).value_or(0))),
                       parse_number(take_word(details)).value_or(0),
                       parse_number(take_word(details)).value_or(0)};
  }
  event.executable = contains(take_word(text), "x");
  module.path = trim(text);
  module.maps_segment = true;
  if (event.pid == -1) {
    tasks.map_kernel(std::move(module));
    return std::nullopt;
  }
  const MappedCode mapped{event.pid, module.placement};
  tasks.map(std::move(event));
  return mapped;
}

/// Applies a "PERF_RECORD_..." line of --show-mmap-events or --show-task-events, and returns what
/// it mapped into a process. Lines of other kinds are ignored.
std::optional<MappedCode> apply_side_band_line(const HeaderLine& header, Tasks& tasks) {
  std::string_view text = trim(header.rest);
  if (consume_prefix(text, "PERF_RECORD_MMAP2") || consume_prefix(text, "PERF_RECORD_MMAP"))
    return apply_mmap(text, tasks);
  if (consume_prefix(text, "PERF_RECORD_FORK(")) {  // "(400:412):(1:1)"
    const int32_t pid = take_id(text, ':');
    const int32_t tid = take_id(text, ')');
    take_until(text, '(');
    const int32_t parent_pid = take_id(text, ':');
    tasks.fork(pid, tid, parent_pid, take_id(text, ')'), false, header.time.value_or(0));
  } else if (consume_prefix(text, "PERF_RECORD_COMM")) {  // " exec: demo:400/412"
    const bool by_exec = text.starts_with(" exec:");
    text.remove_prefix(text.rfind(':') + 1);
    const int32_t pid = take_id(text, '/');
    tasks.rename(pid, take_id(text, ' '), "", by_exec);
  }
  return std::nullopt;
}

/// Turns "Thu Aug 17 14:14:43 2017" into "2017-08-17T14:14:43". Empty if it is no such date.
std::string iso_date(std::string_view printed) {
  std::tm time{};
  if (::strptime(std::string(printed).c_str(), "%a %b %d %T %Y", &time) == nullptr) return {};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &time)};
}

}  // namespace

void TextLosses::add_trace_error(std::string_view line) {
  constexpr size_t kCausesShown = 3;
  ++trace_errors_;
  take_until(line, ':');
  if (causes_.size() < kCausesShown) causes_.insert(excerpt(trim(line)));
}

void TextLosses::add_side_band(std::string_view record) {
  record = trim(record);
  if (consume_prefix(record, "PERF_RECORD_LOST lost "))
    add_checked(lost_samples_, parse_number<uint32_t>(record).value_or(0));
}

void TextLosses::report(const std::string& input, Cost samples, Metadata& metadata,
                        Diagnostics& diagnostics) const {
  // Nothing tells how long a gap in a trace is, so it has no share and cannot count as small.
  if (trace_errors_ > 0) {
    diagnostics.warn(
        "{}: part of the trace was lost or could not be decoded, in {}: {}; trace less code, or "
        "enlarge the buffer with {}",
        input, count_of(trace_errors_, "place"), fmt::join(causes_, ", "),
        diagnostics.perf_option("-m", ",64M"));
  }
  report_lost_samples(input, lost_samples_, samples, metadata, diagnostics);
}

TextSession::TextSession(const ReadContext& context, const std::string& input)
    : context_(context),
      profile_(context.profile),
      tasks_(profile_, context.binaries, context.diagnostics),
      locator_(profile_),
      printed_(context, tasks_, locator_),
      stream_(context.open_stream(input, false)),
      branch_counter_(profile_, context.binaries, locator_) {}

void TextSession::read_comment(std::string_view line) {
  if (line = trim(line); !consume_prefix(line, "# ")) return;
  const std::string_view key = trim(take_until(line, ':'));
  std::string_view value = trim(line);
  if (key == "captured on") provenance_.date = iso_date(value);
  if (key == "cpudesc") provenance_.processor = value;
  if (key == "nrcpus online" && parse_number(value)) provenance_.cores = value;
  if (key == "os release") provenance_.kernel = value;
  if (key == "perf version") provenance_.set_perf_version(value);
  if (key == "reference time") {  // "2017-08-17 14:14:43.5 = 1502979283.5 (TOD) = ..."
    take_until(value, '=');
    provenance_.set_date(parse_number<int64_t>(trim(take_until(value, '.'))).value_or(0));
  }
}

void TextSession::apply_side_band(const HeaderLine& line) {
  has_task_events_ = has_task_events_ || trim(line.rest).starts_with("PERF_RECORD_COMM");
  heading_.labels = {};  // The thread's program may change.
  losses_.add_side_band(line.rest);
  if (context_.replay.wall || context_.replay.joins_workers) {
    if (const auto change = thread_change_in(line, labels_of(line))) stream_->follow(*change);
  }
  const std::optional<MappedCode> mapped = apply_side_band_line(line, tasks_);
  if (!mapped) return;
  const Placement& placement = mapped->placement;
  has_several_processes_ =
      has_several_processes_ || last_mapped_pid_.value_or(mapped->pid) != mapped->pid;
  last_mapped_pid_ = mapped->pid;
  last_mappers_.assign(placement.start, placement.start + placement.size, mapped->pid);
}

LabelsId TextSession::labels_of(const HeaderLine& header) {
  Labels labels{header.comm ? profile_.strings.intern(*header.comm) : StringId(), header.pid,
                header.tid};
  if (has_task_events_) {
    const auto pid = header.pid || !header.tid ? header.pid : tasks_.process_of(*header.tid);
    if (pid) labels.program = tasks_.program_of(*pid);
  }
  return profile_.labels.intern(labels);
}

bool TextSession::begin(const HeaderLine& header) {
  const bool same_thread =
      heading_.labels && labels_.tid == header.tid && labels_.pid == header.pid &&
      (labels_.thread ? header.comm == profile_.strings[labels_.thread] : !header.comm);
  if (!same_thread) {
    heading_.labels = labels_of(header);
    labels_ = profile_.labels[heading_.labels];
  }
  if ((deferred_cookie_ = header.deferred_cookie)) return true;
  heading_.time = header.time;
  profile_.input_times.add(header.time);
  heading_.period = header.period ? std::optional(to_cost(*header.period)) : std::nullopt;
  const std::string_view event = header.event.empty() ? "samples" : header.event;
  if (event != heading_.event_name) {
    heading_.event_name = event;
    heading_.event.reset();
  }
  if (context_.builder.selects_all() || context_.replay.wall ||
      context_.builder.selects({header.comm, header.pid, header.tid, header.cpu, header.time})) {
    return true;
  }
  const Charge charge{event_of(heading_), heading_.period.value_or(1)};
  filter_out({&charge, 1}, profile_);
  return false;
}

/// Without periods each sample weighs 1, whatever the event's own unit is.
SampledEvent TextSession::event_of(const Heading& heading) {
  const std::string& name = heading.event_name;
  SampledEvent& event = events_[name];
  if (event.period) return event;
  if (heading.period) return event = context_.builder.add_sampled_event(name);
  event.period = context_.builder.add_event({.name = name, .unit = "count"});
  event.count =
      context_.builder.add_event({.name = EventList::count_name_for(name), .unit = "count"});
  return event;
}

int32_t TextSession::process_of(const Labels& labels, std::span<const PrintedFrame> frames,
                                std::span<const PrintedBranch> branches) {
  if (labels.pid || !last_mapped_pid_) return labels.pid.value_or(-1);
  if (const auto pid = labels.tid ? tasks_.process_of(*labels.tid) : std::nullopt) return *pid;
  if (!has_several_processes_) return *last_mapped_pid_;

  ++guessed_process_;
  for (const PrintedBranch& branch : branches) {
    if (const int32_t* pid = last_mappers_.find(RuntimeAddress(branch.to))) return *pid;
  }
  for (const PrintedFrame& frame : frames) {
    if (const int32_t* pid = last_mappers_.find(RuntimeAddress(printed_.address_of(frame.frame))))
      return *pid;
  }
  return *last_mapped_pid_;
}

void TextSession::add(std::span<const PrintedFrame> frames, std::span<const PrintedBranch> branches,
                      Cost repeats) {
  if (deferred_cookie_) return complete_deferred(*deferred_cookie_, frames);
  add_checked(samples_, repeats);
  if (frames.empty() || !printed_.is_cookie(frames.back().frame))
    return send(heading_, frames, branches, repeats);
  heading_.event = event_of(heading_);  // Events keep the order in which they first appear.
  deferred_[{labels_.tid, printed_.address_of(frames.back().frame)}].push_back(
      {heading_, {frames.begin(), frames.end()}, {branches.begin(), branches.end()}});
}

/// One such stack completes every sample that the thread took since it entered the kernel.
void TextSession::complete_deferred(uint64_t cookie, std::span<const PrintedFrame> user_frames) {
  const auto waiting = deferred_.extract({labels_.tid, cookie});
  if (!waiting) return;
  for (Deferred& sample : waiting.mapped()) {
    sample.frames.pop_back();
    sample.frames.insert(sample.frames.end(), user_frames.begin(), user_frames.end());
    send(sample.heading, sample.frames, sample.branches, 1);
  }
}

void TextSession::send(Heading& heading, std::span<const PrintedFrame> frames,
                       std::span<const PrintedBranch> branches, Cost repeats) {
  const AddressSpace& space =
      tasks_.space_of(process_of(profile_.labels[heading.labels], frames, branches), 0);
  branches_.clear();
  for (const PrintedBranch& branch : branches) {
    branches_.push_back({printed_.locate_address(space, branch.from, false),
                         printed_.locate_address(space, branch.to, false)});
  }
  const LocationId newest_target = branches_.empty() ? LocationId() : branches_.front().to;
  printed_.convert(frames, space, newest_target, locations_);
  if (locations_.empty() && newest_target) locations_.push_back(newest_target);

  if (!heading.event) heading.event = event_of(heading);
  const Cost period = heading.period.value_or(1);
  const Charge charge{*heading.event, multiply_checked(period, repeats), repeats};
  stream_->add({heading.labels, heading.time, locations_, {&charge, 1}});
  if (branches_.empty()) return;

  for (LocationId& location : locations_) location = printed_.without_names(location, space);
  const Cost weight = BranchCounter::weight_for(heading.event_name, period, branches_.size());
  branch_counter_.add(branches_, locations_, heading.labels, multiply_checked(repeats, weight));
}

void TextSession::finish(const std::string& input) {
  for (auto& [key, waiting] : deferred_) {
    for (Deferred& sample : waiting) send(sample.heading, sample.frames, sample.branches, 1);
  }
  stream_->finish();
  Diagnostics& diagnostics = context_.diagnostics;
  losses_.report(input, samples_, profile_.metadata, diagnostics);
  provenance_.add_to(profile_.metadata);
  if (guessed_process_ > 0) {
    diagnostics.note(
        "{}: {} had no process id, and went to the process that had last mapped code at their "
        "addresses; perf script -F +pid prints it",
        input, count_of(guessed_process_, "sample"));
  }
  if (printed_.saw_truncation()) {
    diagnostics.explain(
        LossKind::kCutOff,
        fmt::format("{}: some stacks outgrew the bytes that perf copied; record with {}", input,
                    diagnostics.perf_option("--call-graph", "dwarf,65528")));
  }
  if (!deferred_.empty()) {
    diagnostics.explain(LossKind::kCutOff,
                        fmt::format("{}: some deferred user stacks never came", input));
  }
  branch_counter_.finish(context_.builder, diagnostics, input);
}

}  // namespace inlinegrind
