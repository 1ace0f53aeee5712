// A profile has "meta", "libs", perhaps "shared" tables, and "threads" with their samples. In the
// Gecko format it has further profiles under "processes". A thread is added and forgotten as soon
// as all that it refers to has been read, which in the usual order of the members is at once.

#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/firefox/firefox.h"
#include "formats/firefox/stacks.h"
#include "model/units.h"

namespace inlinegrind::firefox {
namespace {

constexpr double kNanosPerMilli = 1e6;
/// The last version of the processed format whose changes this reader knows.
constexpr double kLastKnownVersion = 78;

struct Thread {
  std::string name;
  std::string process_name;
  std::optional<int32_t> pid;
  std::optional<int32_t> tid;
  Table samples;
  CodeTables code;
};

struct Process {
  bool has_meta = false;
  /// Milliseconds since the epoch, from which its samples' times count.
  double start = 0;
  /// The unit of "threadCPUDelta". 0 if that is missing or no time.
  double nanos_per_cpu_unit = 0;
  /// In a profile of a file's size, a sample's "time" is a place in that file.
  bool has_times = true;
  CodeTables shared;
  bool has_shared = false;
  std::optional<Libraries> libraries;
  std::optional<Stacks> shared_stacks;
  std::vector<Thread> waiting;
};

/// samply tells apart the uses of one id as "412", "412.1" and so on.
std::optional<int32_t> read_task_id(JsonReader& json) {
  if (json.peek() == JsonType::kString) {
    std::string_view text = json.string();
    return parse_number<int32_t>(take_until(text, '.'));
  }
  const double id = json.number();
  return std::abs(id) < 0x1p31 ? std::optional(static_cast<int32_t>(id)) : std::nullopt;
}

class Reader {
 public:
  Reader(Input& input, const ReadContext& context)
      : input_(input), context_(context), import_(input, context) {}

  void read() {
    try {
      read_json(input_, [&](JsonReader& json) { read_process(json); });
    } catch (const JsonCut& cut) {
      if (sampled_threads_ == 0) throw;
      context_.diagnostics.warn("{}: {}; the samples of {} are used, and any later ones are lost",
                                input_.name(), cut.what(), count_of(sampled_threads_, "thread"));
    }
    import_.finish();
    if (stackless_ != 0) {
      context_.diagnostics.note("{}: {} without a stack left out, as in the Firefox Profiler",
                                input_.name(), count_of(stackless_, "sample"));
    }
  }

 private:
  void read_process(JsonReader& json) {
    Process process;
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "meta") read_meta(json, process);
      if (name == "threads") json.list([&] { read_thread(json, process); });
      // The developer tools of old saved the profile inside a record of their own.
      if (name == "profile") read_process(json);
      if (name == "processes") json.list([&] { read_process(json); });
      if (name != "libs" && name != "shared") return;
      if (name == "libs" ? process.shared.libraries.has_value()
                         : std::exchange(process.has_shared, true))
        throw Error("there are two members \"{}\"", name);
      if (name == "libs") return process.shared.read_member(json, name, import_);
      json.object([&](std::string_view table) {
        if (table != "libs" && !json.take_null()) process.shared.read_member(json, table, import_);
      });
    });
    for (const Thread& thread : process.waiting) add(thread, process);
  }

  void read_meta(JsonReader& json, Process& process) {
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "startTime") process.start = json.number();
      if (name == "preprocessedProfileVersion") {
        if (const double version = json.number(); version > kLastKnownVersion) {
          context_.diagnostics.caution("{}: its format has version {}, and is read as version {}",
                                       input_.name(), version, kLastKnownVersion);
        }
      }
      if (name != "sampleUnits") return;
      json.object([&](std::string_view quantity) {
        if (quantity == "time") process.has_times = json.string() == "ms";
        if (quantity == "threadCPUDelta")
          process.nanos_per_cpu_unit = static_cast<double>(units_per(json.string(), "ns"));
      });
    });
    process.has_meta = true;
    if (!first_start_) first_start_ = process.start;
  }

  void read_thread(JsonReader& json, Process& process) {
    Thread thread;
    json.object([&](std::string_view name) {
      if (json.take_null()) return;
      if (name == "name") thread.name = json.string();
      if (name == "processName") thread.process_name = json.string();
      if (name == "pid") thread.pid = read_task_id(json);
      if (name == "tid") thread.tid = read_task_id(json);
      if (name == "samples")
        thread.samples.read(json, "stack time timeDeltas weight threadCPUDelta", import_);
      thread.code.read_member(json, name, import_);
    });
    if (thread.samples["stack"].empty()) return;
    const CodeTables& own = thread.code;
    if (process.has_meta && (own.libraries || process.shared.libraries) &&
        (process.has_shared || (own.strings && own.stacks.has("frame")))) {
      return add(thread, process);
    }
    import_.hold(2 * sizeof(Thread) + thread.name.size() + thread.process_name.size());
    process.waiting.push_back(std::move(thread));
  }

  void add(const Thread& thread, Process& process) {
    const CodeTables& own = thread.code;
    CodeTables& shared = process.shared;
    const auto& strings = own.strings && own.stacks.has("frame") ? own.strings : shared.strings;
    if (!strings) throw Error("the table of strings is missing");
    if (!shared.libraries) shared.libraries.emplace();
    if (!process.libraries) process.libraries.emplace(*shared.libraries, context_);
    if (own.stacks.has("frame")) {
      std::optional<Libraries> own_libraries;
      if (own.libraries) own_libraries.emplace(*own.libraries, context_);
      Stacks stacks(own, *strings, shared.sources,
                    own_libraries ? *own_libraries : *process.libraries, import_, context_.profile);
      return add_samples(thread, process, stacks);
    }
    if (!process.shared_stacks) {
      process.shared_stacks.emplace(shared, *strings, shared.sources, *process.libraries, import_,
                                    context_.profile);
    }
    add_samples(thread, process, *process.shared_stacks);
  }

  LabelsId labels_of(const Thread& thread) {
    // Every process's main thread has this name in Firefox, and had in samply.
    const bool is_main = thread.name == "GeckoMain" && !thread.process_name.empty();
    const std::string& name = is_main ? thread.process_name : thread.name;
    return context_.profile.labels.intern({.thread = name.empty() ? StringId() : import_.text(name),
                                           .pid = thread.pid,
                                           .tid = thread.tid});
  }

  void add_samples(const Thread& thread, const Process& process, Stacks& stacks) {
    const Table& samples = thread.samples;
    const Column& rows = samples["stack"];
    const Column& weights = samples["weight"];
    const Column& cpu_times = samples["threadCPUDelta"];
    const bool has_deltas = samples.has("timeDeltas");
    const Column& times = samples[has_deltas ? "timeDeltas" : "time"];
    for (const Column* column : {&weights, &times}) {
      if (!column->empty() && column->size() != rows.size())
        throw Error("there are {} samples, but {} weights or times", rows.size(), column->size());
    }
    const bool is_traced = samples.weight_type == "tracing-ms";
    const EventId event = is_traced                        ? import_.event("time", "nanoseconds")
                          : samples.weight_type == "bytes" ? import_.event("space", "bytes")
                                                           : import_.event("samples", "count");
    const EventId cpu = process.nanos_per_cpu_unit != 0 && !cpu_times.empty()
                            ? import_.event("cpu", "nanoseconds")
                            : EventId();
    const LabelsId labels = labels_of(thread);
    const double shift = process.has_meta ? process.start - *first_start_ : 0;
    const bool needs_each = import_.needs_each_sample();
    // Whole nanoseconds add up without error.
    double nanos = 0;
    for (size_t index = 0; index < rows.size(); ++index) {
      if (needs_each && !std::isnan(times[index]))
        nanos = (has_deltas ? nanos : 0) + std::rint(times[index] * kNanosPerMilli);
      const std::optional<size_t> row = rows.reference(index, stacks.size(), "stack");
      double weight = std::isnan(weights[index]) ? 1 : weights[index];
      if (!row) {
        stackless_ += positive_or_zero(weight);
        continue;
      }
      if (is_traced) weight = std::rint(weight * kNanosPerMilli);
      const double on_cpu =
          cpu_times[index] > 0 ? std::rint(cpu_times[index] * process.nanos_per_cpu_unit) : 0;
      if (!needs_each) {
        sums_.add(*row, weight, on_cpu);
        continue;
      }
      TreeSample sample{stacks.of_sample(*row), labels};
      if (process.has_times && !times.empty())
        sample.time = whole_nanos(nanos + shift * kNanosPerMilli);
      import_.add(sample, {{event, weight}, {cpu, on_cpu}});
    }
    sums_.take([&](size_t row, double weight, double on_cpu) {
      import_.add({stacks.of_sample(row), labels}, {{event, weight}, {cpu, on_cpu}});
    });
    ++sampled_threads_;
  }

  Input& input_;
  const ReadContext& context_;
  TreeImport import_;
  NodeSums sums_;
  std::optional<double> first_start_;
  uint64_t sampled_threads_ = 0;
  uint64_t stackless_ = 0;
};

}  // namespace
}  // namespace inlinegrind::firefox

namespace inlinegrind {

bool is_firefox(std::string_view head) {
  return has_json_member(head, {"meta", "interval"}) ||
         has_json_member(head, {"libs", "breakpadId"}) ||
         has_json_member(head, {"threads", "samples"}) ||
         has_json_member(head, {"profile", "libs", "breakpadId"}) ||
         has_json_member(head, {"profile", "meta", "interval"});
}

void read_firefox(Input& input, const ReadContext& context) {
  firefox::Reader(input, context).read();
}

}  // namespace inlinegrind
