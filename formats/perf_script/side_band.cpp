#include "formats/perf_script/side_band.h"

#include <sys/sysmacros.h>

#include "base/text.h"

namespace inlinegrind {
namespace {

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

}  // namespace

std::optional<MappedCode> apply_side_band_line(const HeaderLine& header, Tasks& tasks) {
  std::string_view text = trim(header.rest);
  if (consume_prefix(text, "PERF_RECORD_MMAP2") || consume_prefix(text, "PERF_RECORD_MMAP"))
    return apply_mmap(text, tasks);
  if (consume_prefix(text, "PERF_RECORD_FORK(")) {  // "(400:412):(1:1)"
    const int32_t pid = take_id(text, ':');
    const int32_t tid = take_id(text, ')');
    take_until(text, '(');
    const int32_t parent_pid = take_id(text, ':');
    tasks.fork(pid, tid, parent_pid, take_id(text, ')'), false);
  } else if (consume_prefix(text, "PERF_RECORD_COMM")) {  // " exec: demo:400/412"
    const bool by_exec = text.starts_with(" exec:");
    text.remove_prefix(text.rfind(':') + 1);
    const int32_t pid = take_id(text, '/');
    tasks.rename(pid, take_id(text, ' '), "", by_exec);
  }
  return std::nullopt;
}

}  // namespace inlinegrind
