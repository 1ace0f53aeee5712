#include "support/recording.h"

#include <fmt/format.h>

#include "support/needs.h"

namespace test {

void compile(Workspace& workspace, const std::string& compiler, const std::string& source,
             const std::string& output, const std::string& libraries) {
  need_tools({words(compiler).front()});
  const std::string copy = std::filesystem::path(source).filename();
  workspace.write(copy, read_file(test_program(source)));
  workspace.must(fmt::format("{} {} -o {} {}", compiler, copy, output, libraries));
}

void record(Workspace& workspace, const std::string& arguments) {
  need_perf();
  workspace.must(kPerfRecord + " " + arguments);
}

std::string with_perf(Workspace& workspace, const std::string& script) {
  return workspace.with_tool("perf", "real=" + workspace.must("command -v perf") + script);
}

std::map<std::string, Totals> perf_totals(Workspace& workspace, const std::string& recording) {
  std::map<std::string, Totals> totals;
  for (const std::string& line :
       lines(workspace.must("perf script -G -F comm,period,event -i " + recording))) {
    Strings fields = words(line);
    // That is --record's own child, before it has executed the program.
    if (fields.at(0) == "inlinegrind-run") continue;
    fields.erase(fields.begin(), fields.end() - 2);
    Totals& event = totals[fields.at(1).substr(0, fields.at(1).size() - 1)];
    ++event.samples;
    event.period += to_number(fields.at(0));
  }
  return totals;
}

std::string build_id_of(Workspace& workspace, const std::string& binary) {
  return trim(workspace.must("readelf -n " + binary + " | sed -n 's/.*Build ID: //p'"));
}

std::map<std::string, SymbolRange> symbols_of(Workspace& workspace, const std::string& binary) {
  std::map<std::string, SymbolRange> symbols;
  for (const std::string& line : lines(workspace.must("nm -P --defined-only " + binary))) {
    const Strings fields = words(line);
    if (!line.starts_with(' ')) {  // nameless
      symbols[fields.at(0)] = {from_hex(fields.at(2)), fields.size() > 3 ? from_hex(fields[3]) : 0};
    }
  }
  return symbols;
}

}  // namespace test
