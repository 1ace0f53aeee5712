#include "formats/common/process_maps.h"

#include <sys/stat.h>

#include "base/text/text.h"
#include "binary/search/file_identity.h"

namespace inlinegrind {

Module module_recorded_by(std::string path, int64_t recorded_by) {
  struct stat file{};
  const bool is_replaced = recorded_by != 0 && ::stat(path.c_str(), &file) == 0 &&
                           nanoseconds_of(file.st_mtim) > recorded_by;
  return {.path = std::move(path),
          .identity = is_replaced ? kReplacedBuild : FileIdentity(),
          .recorded_by = recorded_by};
}

void read_process_maps(std::string_view text, int64_t recorded_by, Tasks& tasks) {
  std::string_view build;
  while (!text.empty()) {
    std::string_view line = trim(take_line(text));
    if (consume_prefix(line, "build=")) build = line;
    std::string_view range = take_word(line);
    consume_suffix(range, ":");
    const auto start = parse_hex(take_until(range, '-'));
    const auto end = parse_hex(range);
    if (!start || !end || *end <= *start) continue;
    Placement placement{RuntimeAddress(*start), *end - *start};
    bool executable = true;
    if (!trim_left(line).starts_with('/') && !trim_left(line).starts_with('$')) {
      executable = contains(take_word(line), "x");
      placement.offset = FileOffset(parse_hex(take_word(line)).value_or(0));
      take_word(line);  // device
      take_word(line);  // inode
    }
    line = trim(line);
    std::string path =
        consume_prefix(line, "$build") ? std::string(build).append(line) : std::string(line);
    if (path.empty()) continue;
    MapEvent event{.module = module_recorded_by(std::move(path), recorded_by),
                   .executable = executable};
    event.module.placement = placement;
    tasks.map(std::move(event));
  }
}

}  // namespace inlinegrind
