#include "formats/read_input.h"

#include <filesystem>

#include "base/input_limits.h"
#include "base/text.h"
#include "base/wording.h"
#include "formats/foreign_formats.h"
#include "formats/registry.h"

namespace inlinegrind {
namespace {

const Format& recognize(Input& input) {
  // Comments and side-band records can fill megabytes before the first sample.
  for (const size_t size : {size_t{64} << 10, size_t{1} << 20, kMaxLineBytes + 2}) {
    const std::string_view head = input.peek(size);
    if (head.empty()) throw NoSamples("the input is empty");
    for (const Format* format : input_formats()) {
      if (format->signature == Signature::kLineLayout) refuse_foreign_format(head);
      if (format->recognizes(head)) return *format;
    }
    if (head.size() < size || contains(head, {"\0", 1})) break;
    if (head.size() > kMaxLineBytes && !contains(head, "\n")) {
      throw Error("line 1: the line is longer than the limit of {} MiB", kMaxLineBytes >> 20);
    }
  }
  const std::string_view head = input.peek(kPageSize);
  if (head.starts_with("\177ELF"))
    throw Error("unknown format: this is a program, not a profile; --record profiles one");
  if (head.starts_with('#') && !contains(head, "\n ") && !contains(head, "\n\t") &&
      contains(head, "# ===")) {
    throw NoSamples("there are only comments");
  }
  throw Error(
      "unknown format: no samples of perf.data, perf script text, callgrind, pprof, inlinegrind's "
      "XML or folded stacks; it starts with {}",
      excerpt(head.substr(0, head.find('\n'))));
}

}  // namespace

void read_input(const std::string& path, const std::string& name, const ReadContext& context,
                std::atomic<uint64_t>* progress) {
  try {
    // `perf record --threads` writes a directory.
    std::error_code ignored;
    const bool is_directory = std::filesystem::exists(path + "/data", ignored);
    Input input(is_directory ? path + "/data" : path, progress, name);
    const int64_t modified = input.modified();
    recognize(input).read(input, context);
    if (context.side == Side::kCurrent)
      context.profile.metadata.written = earlier_of(context.profile.metadata.written, modified);
    if (const std::string damage = input.damage(); !damage.empty()) {
      context.diagnostics.warn(
          "{}: the compressed file is cut short or damaged ({}); what came before is used",
          input.name(), damage);
    }
  } catch (Error& error) {
    error.add_place(name);
    throw;
  }
}

}  // namespace inlinegrind
