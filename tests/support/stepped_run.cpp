#include "support/stepped_run.h"

#include <fmt/format.h>

#include "support/needs.h"
#include "support/recording.h"

namespace test {
namespace {

// PERF_RECORD_MMAP2 PID/TID: [START(SIZE) @ OFFSET DEVICE INODE GENERATION]: PROTECTION PATH
PerfMapping parse_mmap_line(const std::string& line) {
  const Strings fields = words(replace_all(replace_all(line, "(", " "), ")", ""));
  return {.start = from_hex(fields.at(2).substr(1)),
          .size = from_hex(fields.at(3)),
          .offset = from_hex(fields.at(5)),
          .path = fields.back()};
}

void read_hybrid_text(const std::string& text, SteppedRun& run) {
  SteppedRun::Sample sample;
  for (const std::string& line : lines(text)) {
    if (line.starts_with("PERF_RECORD_MMAP2")) {
      run.mappings.push_back(parse_mmap_line(line));
    } else if (line.starts_with('\t')) {
      sample.frames.push_back(from_hex(trim(line)));
    } else if (!line.empty()) {
      for (const std::string& entry : words(line)) {
        const Strings fields = split(entry, '/');
        sample.branches.push_back({.from = from_hex(fields.at(0)), .to = from_hex(fields.at(1))});
      }
      run.samples.push_back(std::exchange(sample, {}));
    }
  }
}

}  // namespace

std::string SteppedRun::perf_data(PerfEvent event, std::uint64_t period) const {
  event.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  event.branch_sample_type |= PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
  PerfDataBuilder builder({event});
  builder.comm("stepped");
  for (const PerfMapping& mapping : mappings) {
    builder.map(mapping);
  }
  for (const Sample& sample : samples) {
    std::vector<std::uint64_t> chain = {PERF_CONTEXT_USER};
    chain.insert(chain.end(), sample.frames.begin(), sample.frames.end());
    builder.sample(
        {.ip = sample.frames.at(0), .chain = chain, .period = period, .branches = sample.branches});
  }
  return builder.file();
}

SteppedRun step_through(Workspace& workspace, const std::string& program) {
  need_x86_64();
  // Lazy binding would spend most steps in the loader.
  workspace.must(fmt::format("LD_BIND_NOW=1 {0} {1} ./{1}",
                             quote(test_build_dir() / "branch-stepper"), program));
  SteppedRun run;
  read_hybrid_text(workspace.read(program + ".hybrid"), run);
  for (const std::string& line : lines(workspace.read(program + ".counts"))) {
    const Strings fields = words(line);
    std::vector<std::uint64_t> context;
    for (std::size_t field = 1; field < fields.size(); ++field) {
      context.push_back(from_hex(fields[field]));
    }
    run.contexts[context] = to_number(fields.at(0));
  }
  for (const std::string& line : lines(workspace.read(program + ".branches"))) {
    const Strings fields = words(line);
    run.branches[fields.at(1)][{from_hex(fields.at(2)), from_hex(fields.at(3))}] =
        to_number(fields.at(0));
  }
  return run;
}

SteppedRun step_control_flow(Workspace& workspace, const std::string& flags) {
  compile(workspace, "gcc -O2 -g " + flags, "control_flow.c", "flow");
  return step_through(workspace, "flow");
}

ContextCounts instruction_counts(const XmlProfile& profile, const std::string& program) {
  const std::size_t column = profile.column("Ir");
  const auto in_program = [&](std::uint64_t id) {
    return profile.module_of(profile.locations.at(id)).ends_with("/" + program);
  };
  ContextCounts counts;
  for (const XmlProfile::Sample& sample : profile.samples) {
    if (sample.values[column] == 0 || !in_program(sample.location_ids.at(0))) {
      continue;
    }
    std::vector<std::uint64_t> context;
    for (const std::uint64_t id : sample.location_ids) {
      if (in_program(id)) {
        context.push_back(profile.locations.at(id).address);
      }
    }
    counts[context] += static_cast<std::uint64_t>(sample.values[column]);
  }
  return counts;
}

AddressCounts by_address(const ContextCounts& contexts) {
  AddressCounts counts;
  for (const auto& [context, count] : contexts) {
    counts[context.front()] += count;
  }
  return counts;
}

}  // namespace test
