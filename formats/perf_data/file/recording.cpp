#include "formats/perf_data/file/recording.h"

#include <fmt/ranges.h>

#include "base/text/text.h"
#include "binary/search/file_identity.h"
#include "formats/perf_data/file/notes.h"

namespace inlinegrind {
namespace {

constexpr uint64_t kFileHeaderBytes = 104;
constexpr uint64_t kSectionBytes = 16;

/// The other features can be large, and are not read at all.
bool is_wanted(uint64_t feature) {
  return (feature >= kFeatureBuildIds && feature <= kFeatureEventNames) ||
         feature == kFeatureSampleTimes || feature == kFeatureDirectory ||
         feature == kFeatureClock || feature == kFeatureSimpleperfFiles ||
         feature == kFeatureSimpleperfNotes || feature == kFeatureSimpleperfFileMessages;
}

/// Whether the word after this option of perf record is its value.
bool takes_next_word(std::string_view option) {
  if (consume_prefix(option, "--")) {
    return is_one_of(option,
                     "affinity branch-filter call-graph cgroup clang-opt clang-path clockid "
                     "control count cpu delay event filter freq max-size mmap-flush mmap-pages "
                     "num-thread-synthesize off-cpu-thresh output pfm-events pid proc-map-timeout "
                     "realtime setup-filter switch-max-files switch-output-event synth tid uid "
                     "vmlinux");
  }
  // Letters may be joined, and the first that has a value takes the rest of the word.
  const size_t letter = option.find_first_of("cCDeFGjkmoprtuISz");
  return letter == option.size() - 1 && !contains("ISz", option.substr(letter));
}

std::string_view counted_string(ByteCursor& in) { return in.take(in.u32()).c_string(); }

}  // namespace

Recording::Recording(Input& input, Diagnostics& diagnostics)
    : name(input.name()), finished(input.modified()), created_(creation_time(input.path())) {
  const std::string head(input.peek(kPipeHeaderBytes));
  if (head.size() < kPipeHeaderBytes) throw NoSamples("the file is cut short inside its header");
  swapped = ByteCursor(std::string_view(head).substr(8)).u64() > 0xffff;
  const bool is_pipe =
      ByteCursor(std::string_view(head).substr(8), swapped).u64() == kPipeHeaderBytes;
  if (is_pipe) {
    std::array<char, kPipeHeaderBytes> skipped{};
    data_begin = input.read(skipped.data(), skipped.size());
  } else {
    input.make_seekable();  // The build ids come after the samples that need them.
    read_file_header(input, diagnostics);
  }
}

Provenance Recording::provenance() const {
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  Provenance all = provenance_;
  all.kernel = kernel_release;
  all.set_date((clock_noted_ != 0 ? clock_noted_ : began()) / kNanosPerSecond);
  return all;
}

void Recording::read_file_header(Input& input, Diagnostics& diagnostics) {
  const std::string bytes = input.read_at(0, kFileHeaderBytes);
  if (bytes.size() < kFileHeaderBytes) throw NoSamples("the file is cut short inside its header");
  ByteCursor header(bytes, swapped);
  header.skip(8);  // magic
  const uint64_t header_size = header.u64();
  const uint64_t entry_size = header.u64();
  const uint64_t entries_offset = header.u64();
  const uint64_t entries_size = header.u64();
  data_begin = header.u64();
  const uint64_t data_size = header.u64();
  header.skip(kSectionBytes);  // event types

  if (entry_size <= kSectionBytes || entries_offset > input.size() ||
      entries_size > input.size() - entries_offset || data_begin > input.size()) {
    throw Error(
        "offset 16: the header is damaged, or the file is cut short before its first sample");
  }
  for (uint64_t done = 0; done < entries_size / entry_size; ++done) {
    const std::string entry = input.read_at(entries_offset + done * entry_size, entry_size);
    ByteCursor in(entry, swapped);
    EventAttributes attributes(in.take(entry_size - kSectionBytes));
    const uint64_t ids_offset = in.u64();
    constexpr uint64_t kMostIdBytes = 8 << 20;
    const std::string ids = input.read_at(ids_offset, std::min(in.u64(), kMostIdBytes));
    events.add(std::move(attributes), ByteCursor(ids, swapped));
  }

  // A killed perf leaves the size 0, and feature bits with no sections behind them.
  is_cut_short = data_size == 0 || data_size > input.size() - data_begin;
  data_end = is_cut_short ? input.size() : data_begin + data_size;
  if (is_cut_short || header_size < kFileHeaderBytes) return;
  try {
    read_features(input, header);
  } catch (const Error&) {
    diagnostics.warn(
        "{}: the file is cut short or damaged after its samples; event names and build ids may be "
        "lost",
        name);
  }
}

void Recording::read_features(const Input& input, ByteCursor bits) {
  // The bitmap is an array of the recorder's longs, whose size matters only in a file of the other
  // byte order. The host name's bit is nearly always set, and so shows the size.
  const bool wide = (ByteCursor(bits).u64() >> kFeatureHostname & 1) != 0 ||
                    (ByteCursor(bits).u32() >> kFeatureHostname & 1) == 0;
  uint64_t entry_offset = data_end;
  uint64_t word = 0;
  for (uint64_t feature = 0; feature < 256; ++feature, word >>= 1) {
    if (feature % (wide ? 64 : 32) == 0) word = bits.word(wide);
    if ((word & 1) == 0) continue;
    const std::string entry =
        input.read_at(std::exchange(entry_offset, entry_offset + kSectionBytes), kSectionBytes);
    ByteCursor section(entry, swapped);
    const uint64_t offset = section.u64();
    const uint64_t size = section.u64();
    if (offset > input.size() || size > input.size() - offset)
      throw Error("a feature lies outside the file");
    constexpr uint64_t kMostFeatureBytes = 64 << 20;
    if (is_wanted(feature)) {
      read_feature(feature,
                   ByteCursor(input.read_at(offset, std::min(size, kMostFeatureBytes)), swapped));
    }
  }
}

void Recording::read_feature(uint64_t feature, ByteCursor section) {
  if (feature == kFeatureDirectory) is_directory = true;
  if (section.empty()) return;
  if (feature == kFeatureSimpleperfFiles) read_simpleperf_files(section, simpleperf_files);
  if (feature == kFeatureSimpleperfNotes) read_simpleperf_event_names(section, events);
  if (feature == kFeatureSimpleperfFileMessages)
    read_simpleperf_file_messages(section, simpleperf_files);
  if (feature == kFeatureSampleTimes) {
    const uint64_t first = section.u64();
    sampled_span_ = static_cast<int64_t>(section.u64() - first);
  }
  if (feature == kFeatureHostname) host = counted_string(section);
  if (feature == kFeatureRelease) kernel_release = counted_string(section);
  if (feature == kFeatureVersion) provenance_.set_perf_version(counted_string(section));
  if (feature == kFeatureProcessor) provenance_.processor = trim(counted_string(section));
  if (feature == kFeatureCoreCounts) {
    section.skip(4);  // those that are available, online or not
    if (const uint32_t online = section.u32()) provenance_.cores = std::to_string(online);
  }
  if (feature == kFeatureClock) {
    section.skip(8);  // version, clock id
    clock_noted_ = static_cast<int64_t>(section.u64());
  }
  if (feature == kFeatureCommandLine) read_command(section);
  if (feature == kFeatureEventNames) read_event_names(section);
  if (feature == kFeatureArchitecture) {
    const std::string_view architecture = counted_string(section);
    machine = &find_arch([&](const Arch& arch) {
      return arch.unwinding && starts_with_any(architecture, arch.unwinding->perf_names);
    });
  }
  while (feature == kFeatureBuildIds && !section.empty()) {
    section.skip(4);  // type
    const uint16_t misc = section.u16();
    read_build_id(misc, section.take(section.u16() - kRecordHeaderBytes));
  }
}

void Recording::read_build_id(uint16_t misc, ByteCursor body) {
  constexpr size_t kLongest = 20;
  constexpr uint16_t kHasLength = 1U << 15;
  body.skip(4);  // pid
  std::string_view id = body.bytes(kLongest);
  const uint8_t length = body.take(4).u8();
  if ((misc & kHasLength) != 0) {
    id = id.substr(0, length);
  } else {
    while (consume_suffix(id, {"\0\0\0\0", 4})) {  // Shorter ids are padded.
    }
  }
  const std::string_view path = body.c_string();
  const uint16_t mode = Record{.misc = misc}.cpu_mode();
  if (mode == kModeGuestKernel || mode == kModeGuestUser) return;
  const std::string text = build_id_text(id);
  if (module_kind(path) == ModuleKind::kKernel && (mode != kModeUser || path.starts_with('['))) {
    kernel_build_id = text;
  } else if (const auto [listed, is_new] = build_ids.emplace(path, text); !is_new) {
    lists_a_path_twice = lists_a_path_twice || !path.starts_with('[');
    if (listed->second != text) listed->second.clear();
  }
}

void Recording::read_event_names(ByteCursor section) {
  const uint32_t count = section.u32();
  const uint32_t attributes_size = section.u32();
  for (uint32_t position = 0; position < count; ++position) {
    section.skip(attributes_size);
    const uint32_t id_count = section.u32();
    const std::string_view event_name = counted_string(section);
    ByteCursor ids = section.take(id_count, 8);
    const std::optional<size_t> index = ids.empty() ? position : events.by_id(ids.u64());
    if (index && *index < events.size()) events[*index].name = event_name;
  }
}

/// Keeps the program with its arguments, which may have a "--" of their own, or else the recorder's
/// whole command line.
void Recording::read_command(ByteCursor section) {
  std::vector<std::string_view> words;
  for (uint32_t left = section.u32(); left > 0; --left) words.push_back(counted_string(section));
  auto program = std::ranges::find(words, "record");
  if (program != words.end() && base_name(words.front()).starts_with("perf")) {
    bool is_value = false;
    for (++program; program != words.end() && *program != "--"; ++program) {
      if (!is_value && !program->starts_with('-')) break;
      is_value = !is_value && takes_next_word(*program);
    }
  } else {
    program = std::ranges::find(words, "--");
  }
  describes_tasks_last = std::find(words.begin(), program, "--tail-synthesize") != program;
  if (program != words.end() && *program == "--") ++program;
  // inlinegrind gives perf "/bin/sh -c SCRIPT NAME" as its workload, followed by the true command.
  if (words.end() - program > 4 && program[3] == kLauncherName) program += 4;
  command = fmt::format(
      "{}", fmt::join(program == words.end() ? words.begin() : program, words.end(), " "));
}

void Recording::absorb(const Record& record) {
  ByteCursor body = record.body;
  if (record.type == kRecordAttributes) {
    events.add_declared(body);
  } else if (Note::is_in(record)) {
    const Note note = Note::in(record);
    if (note.kind != NoteKind::kStart) return;
    noted_start_ = static_cast<int64_t>(note.first);
    start_flags = note.second;
    command = note.bytes;
  } else if (record.type == kRecordFeature) {
    const uint64_t feature = body.u64();
    read_feature(feature, body);
  } else if (record.type == kRecordBuildId) {
    read_build_id(record.misc, body);
  } else if (record.type == kRecordEventUpdate) {
    constexpr uint64_t kUpdatesName = 2;
    const uint64_t kind = body.u64();
    const std::optional<size_t> index = events.by_id(body.u64());
    if (kind == kUpdatesName && index) events[*index].name = body.c_string();
  } else if (record.type == kRecordSimpleperfIds) {
    for (uint64_t left = body.u64(); left > 0; --left) {
      const uint64_t index = body.u64();
      events.add_id(body.u64(), index);
    }
  } else if (record.type == kRecordEventType) {
    const uint64_t config = body.u64();
    for (size_t index = 0; index < events.size(); ++index) {
      if (events[index].type == kTracepointType && events[index].config == config)
        events[index].name = ByteCursor(body).c_string();
    }
  }
}

}  // namespace inlinegrind
