#include "support/sampled_code.h"

#include <regex>

#include "support/folded.h"
#include "support/needs.h"
#include "support/perf_data_builder.h"

namespace test {

void build_demo(Workspace& workspace, const std::string& compiler, const std::string& file,
                std::string_view source) {
  need_tools({words(compiler).front()});
  workspace.write(file, source);
  workspace.must(fmt::format("{} {} -o demo", compiler, file));
}

void sample_symbols(Workspace& workspace, const std::string& pattern) {
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map_binary(workspace, "demo");
  const std::regex wanted(pattern);
  for (const std::string& line : lines(workspace.must("nm -S --defined-only demo"))) {
    const Strings fields = words(line);
    if (fields.size() < 4 || !contains("tTW", fields[2]) || !std::regex_search(fields[3], wanted))
      continue;
    for (std::uint64_t offset = 0; offset < from_hex(fields[1]); ++offset)
      builder.sample({.ip = from_hex(fields[0]) + offset});
  }
  workspace.write("perf.data", builder.file());
}

Names frames_with(Workspace& workspace, std::string_view part, const std::string& arguments) {
  Names names;
  for (const auto& [stack, weight] : to_folded(workspace, arguments).stacks) {
    for (const std::string& frame : split(stack, ';')) {
      if (contains(frame, part)) names.insert(frame);
    }
  }
  return names;
}

}  // namespace test
