#include "formats/perf_data/records/session.h"

#include "base/text/wording.h"

namespace inlinegrind {
namespace {

/// What a record says of a thread's life, once `tasks` has taken it in. Throws Error if it is
/// short.
std::optional<ThreadChange> thread_change_in(const Record& record, const EventTable& events,
                                             Tasks& tasks) {
  using Kind = ThreadChange::Kind;
  ByteCursor body = record.body;
  ThreadChange change{.time = record.time};
  // The records that perf makes up for running threads have no time.
  if (record.time == 0) {
    if (record.type != kRecordComm) return std::nullopt;
    body.skip(4);  // pid
    change.tid = body.i32();
    return body.c_string() != kLauncherName ? std::optional(change) : std::nullopt;
  }
  if (record.type == kRecordFork || record.type == kRecordExit) {
    body.skip(8);  // pid, parent's pid
    change.kind = record.type == kRecordFork ? Kind::kBorn : Kind::kEnded;
    change.tid = body.i32();
    if (record.type == kRecordFork) change.creator = body.i32();
  } else if (record.type == kRecordSwitch || record.type == kRecordSwitchOnCpu) {
    change.kind = record.has_flag(kPreemptedBit) ? Kind::kPreempted : Kind::kBlocked;
    if (!record.has_flag(kSwitchOutBit)) change.kind = Kind::kResumed;
    change.tid = events.thread_of(body);
  } else if (record.type == kRecordComm && record.has_flag(kExecBit)) {
    change.kind = Kind::kExecuted;
    change.tid = body.i32();  // It has the process's id now, whichever thread it was.
  } else {
    return std::nullopt;
  }
  if (const std::optional<int32_t> pid = tasks.process_of(change.tid))
    change.labels = tasks.thread(*pid, change.tid).labels;
  return change;
}

}  // namespace

Session::Session(const Recording& recording, const ReadContext& context)
    : recording_(recording),
      context_(context),
      profile_(context.profile),
      tasks_(profile_, context.binaries, context.diagnostics),
      mappings_(recording, context, tasks_),
      locator_(profile_),
      sample_stacks_(recording, context, tasks_, locator_),
      stream_(context.open_stream(recording.name, true)),
      notes_(recording, context, tasks_, sample_stacks_, *stream_),
      branch_counter_(profile_, context.binaries, locator_),
      damaged_(context.diagnostics, recording.name, "offset"),
      locations_seen_(profile_.locations.size()) {}

void Session::count_damaged(const Record& record, std::string_view problem) {
  damaged_.add(record.offset,
               fmt::format("a damaged record of type {} is skipped: {}", record.type, problem));
}

/// Code that a record maps must be in the snapshots of the samples after it.
bool Session::can_wait(const Record& record) const {
  return !record.changes_tasks() || mappings_.maps_plain_data(record);
}

void Session::apply(const Record& record, const DecodedSample* decoded) {
  std::optional<DecodedSample> sample;
  if (record.type == kRecordSample) declare_events();
  try {
    ByteCursor body = record.body;
    if (record.type == kRecordSample) {
      DecodedSample taken = decoded != nullptr ? *decoded : DecodedSample(recording_.events, body);
      notes_.complete_stack(taken.fields);
      find_charges(taken.event, taken.fields);
      sample = taken;
    } else if (record.changes_tasks()) {
      apply_change(record);
    } else if (record.type == kRecordEventType) {
      apply_note(record);
    } else if (record.type == kRecordDeferredChain) {
      apply_deferred_chain(record);
    } else if (record.type == kRecordLost) {
      body.skip(8);  // id
      lost_records_ += body.u64();
    } else if (record.type == kRecordLostSamples && !record.has_flag(kFilteredOnPurposeBit)) {
      lost_samples_ += body.u64();
    } else if (record.type == kRecordThrottle) {
      ++throttles_;
    }
    if (context_.replay.wall || context_.replay.joins_workers) follow_thread(record);
  } catch (const Error& error) {
    count_damaged(record, error.what());
  }
  if (sample) apply_sample(*sample, record.cpu_mode());
}

bool Session::is_launcher(LabelsId labels) const {
  return labels && profile_.strings[profile_.labels[labels].thread] == kLauncherName;
}

void Session::apply_note(const Record& record) {
  // A note without a time comes among perf's first records, before the events have their names.
  if (record.time != 0) declare_events();
  if (record.time != 0 && columns_.empty()) throw Error("no event is declared before it");
  const Note note = Note::in(record);
  if (record.time == 0 && note.kind != NoteKind::kArguments) throw Error("it has no time");
  notes_.apply(note, columns_.empty() ? SampledEvent() : columns_.front());
}

void Session::follow_thread(const Record& record) {
  const auto change = thread_change_in(record, recording_.events, tasks_);
  if (change && !is_launcher(change->labels)) stream_->follow(*change);
}

void Session::apply_change(const Record& record) {
  if (tasks_.kernel().release.empty()) tasks_.kernel().release = recording_.kernel_release;
  if (tasks_.kernel().build_id.empty()) tasks_.kernel().build_id = recording_.kernel_build_id;
  if (recording_.events.size() > 0 && recording_.events[0].monotonic_clock)
    tasks_.use_monotonic_clock();
  if (record.cpu_mode() == kModeGuestKernel || record.cpu_mode() == kModeGuestUser) return;
  ByteCursor body = record.body;
  if (record.type == kRecordComm) {
    const int32_t pid = body.i32();
    const int32_t tid = body.i32();
    tasks_.rename(pid, tid, body.c_string(), record.has_flag(kExecBit));
  } else if (record.type == kRecordFork) {
    const int32_t pid = body.i32();
    const int32_t parent_pid = body.i32();
    const int32_t tid = body.i32();
    tasks_.fork(pid, tid, parent_pid, body.i32(), record.has_flag(kSynthesizedForkBit),
                record.time);
  } else if (record.type == kRecordKernelSymbol) {
    const Placement placement{RuntimeAddress(body.u64()), body.u32()};
    body.skip(2);  // kind
    if ((body.u16() & 1) != 0) {
      tasks_.remove_kernel_symbol(placement);
    } else {
      tasks_.add_kernel_symbol(body.c_string(), placement);
    }
  } else {
    mappings_.apply(record);
  }
}

/// Under leader sampling a record holds running totals, and each member gets its difference.
void Session::find_charges(size_t event, const SampleFields& sample) {
  const EventAttributes& attributes = recording_.events[event];
  info_.charges.clear();
  if (sample.counters.empty())
    return info_.charges.push_back({columns_[event], to_cost(sample.period)});
  ByteCursor counters = sample.counters;
  for_each_counter(counters, attributes.read_format, [&](uint64_t id, uint64_t total) {
    const uint64_t before =
        std::exchange(counter_totals_[{id, attributes.inherits ? sample.tid : 0}], total);
    const std::optional<size_t> member = recording_.events.by_id(id);
    if (member && total != before) {
      info_.charges.push_back(
          {columns_[*member], to_cost(total > before ? total - before : total)});
    }
  });
}

void Session::apply_sample(const DecodedSample& decoded, uint16_t cpu_mode) {
  const auto& [event, sample, walked] = decoded;
  const EventAttributes& attributes = recording_.events[event];
  const Tasks::Thread& thread = tasks_.thread(sample.pid, sample.tid);
  const LabelsId labels = thread.labels;
  if (is_launcher(labels)) return;
  ++samples_;
  if (event == 0) notes_.count_sample(sample);
  profile_.input_times.add(sample.time);
  if (!context_.builder.selects_all() && !context_.replay.wall) {
    SampleOrigin origin{.cpu = sample.cpu, .time = sample.time};
    if (attributes.has(kFieldTid))
      origin = {profile_.strings[thread.name], sample.pid, sample.tid, sample.cpu, sample.time};
    if (!context_.builder.selects(origin)) return filter_out(info_.charges, profile_);
  }
  if (info_.charges.empty()) return;
  info_.event = event;
  info_.labels = labels;
  info_.time = sample.time;
  const std::optional<uint64_t> cookie =
      sample_stacks_.build(attributes, sample, cpu_mode, stack_, walked);
  sample_stacks_.taken_branches(attributes, sample, info_.branches);
  notes_.take_stack(sample.tid, stack_);
  if (!cookie) return send(info_, stack_);
  deferred_[{sample.tid, *cookie}].push_back({info_, stack_, sample.pid});
}

/// One such record completes every sample that the thread took since it entered the kernel.
void Session::apply_deferred_chain(const Record& record) {
  ByteCursor body = record.body;
  const uint64_t cookie = body.u64();
  const ByteCursor addresses = body.take(body.u64(), 8);
  const int32_t tid = recording_.events.thread_of(record.body);
  const auto waiting =
      tid != -1 ? deferred_.find({tid, cookie})
                : std::find_if(deferred_.begin(), deferred_.end(),
                               [&](const auto& entry) { return entry.first.second == cookie; });
  if (waiting == deferred_.end()) return;
  const auto node = deferred_.extract(waiting);
  for (Deferred& sample : node.mapped()) {
    sample_stacks_.complete(tasks_.space_of(sample.pid, record.time), addresses, sample.stack);
    send(sample.info, sample.stack);
  }
}

/// Other threads can then load their debug information while this one reads on.
void Session::open_new_binaries() {
  for (; locations_seen_ < profile_.locations.size(); ++locations_seen_) {
    const ModuleId module = profile_.locations[LocationId(locations_seen_)].module;
    if (profile_.modules()[module].kind == ModuleKind::kUser)
      context_.binaries.get(profile_, module);
  }
}

void Session::send(const SampleInfo& info, const SampleStacks::Stack& stack) {
  open_new_binaries();
  stream_->add({.labels = info.labels,
                .time = info.time,
                .frames = stack.frames,
                .charges = info.charges,
                .stack_pointers = stack.stack_pointers,
                .frequency = recording_.events[info.event].frequency});
  if (info.branches.empty()) return;
  branch_counter_.add(info.branches, stack.frames, info.labels,
                      BranchCounter::weight_for(event_names_[info.event],
                                                info.charges.front().period, info.branches.size()));
}

/// A pipe names its events after it declares them, so this waits for the first sample.
void Session::declare_events() {
  for (size_t index = event_names_.size(); index < recording_.events.size(); ++index) {
    const EventAttributes& event = recording_.events[index];
    if ((event.fields & ~kKnownFields) != 0) {
      context_.diagnostics.note(
          "{}: {} has sample fields that this version does not know ({:#x}); they are taken to "
          "follow the known ones",
          recording_.name, event.display_name(), event.fields & ~kKnownFields);
    }
    if (event.records_switches) stream_->expect_switches();
    std::string name = event.display_name();
    if (std::find(event_names_.begin(), event_names_.end(), name) != event_names_.end())
      name += fmt::format("#{}", index + 1);
    columns_.push_back(context_.builder.add_sampled_event(name));
    event_names_.push_back(std::move(name));
  }
}

/// Newer perf reports the same loss in both kinds of record.
uint64_t Session::lost() const {
  constexpr uint64_t kMostLost = uint64_t{1} << 60;
  return std::min(std::max(lost_records_, lost_samples_), kMostLost);
}

void Session::report_unrecorded() const {
  Diagnostics& diagnostics = context_.diagnostics;
  report_lost_samples(recording_.name, to_cost(lost()), to_cost(samples_), profile_.metadata,
                      diagnostics, context_.replay.wall);
  if (throttles_ > 0) {
    diagnostics.note("{}: the kernel throttled sampling {}", recording_.name,
                     count_of(throttles_, "time"));
  }
}

void Session::finish() {
  for (auto& [key, waiting] : deferred_) {
    for (Deferred& sample : waiting) {
      sample_stacks_.abandon(sample.stack);
      send(sample.info, sample.stack);
    }
  }
  sample_stacks_.load_kallsyms_ahead();
  if (!columns_.empty()) notes_.finish(columns_.front(), lost());
  stream_->finish();
  damaged_.finish();
  report_unrecorded();
  if (samples_ == 0 && !notes_.has_waits()) throw NoSamples("the recording holds none");
  sample_stacks_.report();
  branch_counter_.finish(context_.builder, context_.diagnostics, recording_.name);
  mappings_.finish();
  if (profile_.metadata.command.empty()) profile_.metadata.command = recording_.command;
}

}  // namespace inlinegrind
