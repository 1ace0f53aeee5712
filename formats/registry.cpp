#include "formats/registry.h"

#include <array>
#include <filesystem>

#include "base/input_limits.h"
#include "base/text.h"
#include "base/wording.h"
#include "formats/annotate/annotate.h"
#include "formats/callgrind/callgrind.h"
#include "formats/folded/folded.h"
#include "formats/perf_data/perf_data.h"
#include "formats/perf_script/perf_script.h"
#include "formats/pprof/pprof.h"
#include "formats/report/report.h"
#include "formats/xml/xml.h"

namespace inlinegrind {
namespace {

// Inputs are tried in this order, from the surest signature to the vaguest.
constexpr std::array kFormats = {
    Format{"perf.data", is_perf_data, read_perf_data},
    Format{"gperftools", is_gperftools, read_gperftools},
    Format{"xml", is_xml, read_xml, write_xml, ".xml"},
    Format{"callgrind", is_callgrind, read_callgrind, write_callgrind, "", false},
    Format{"pprof", is_pprof, read_pprof, write_pprof, ".pprof .pb.gz .pb .pprof.gz"},
    Format{"perf script", is_perf_script, read_perf_script},
    Format{"folded", is_folded, read_folded, write_folded, ".folded .collapsed"},
    Format{"report", nullptr, nullptr, write_report, ".report"},
    Format{"annotate", nullptr, nullptr, write_annotation, ".annotate", false},
};

const Format& recognize(Input& input) {
  // Comments and side-band records can fill megabytes before the first sample.
  for (const size_t size : {size_t{64} << 10, size_t{1} << 20, kMaxLineBytes + 2}) {
    const std::string_view head = input.peek(size);
    if (head.empty()) throw NoSamples("the input is empty");
    for (const Format& format : kFormats) {
      if (format.recognizes != nullptr && format.recognizes(head)) return format;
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

std::span<const Format> all_formats() { return kFormats; }

const Format* output_format(std::string_view name) {
  for (const Format& format : kFormats) {
    if (format.name == name && format.write != nullptr) return &format;
  }
  return nullptr;
}

const Format& output_format_for(std::string_view path) {
  for (const Format& format : kFormats) {
    for (std::string_view endings = format.endings, ending;
         !(ending = take_word(endings)).empty();) {
      if (path.ends_with(ending)) return format;
    }
  }
  return *output_format("callgrind");
}

void read_input(const std::string& path, const std::string& name, const ReadContext& context,
                std::atomic<uint64_t>* progress) {
  try {
    // `perf record --threads` writes a directory.
    std::error_code ignored;
    const bool is_directory = std::filesystem::exists(path + "/data", ignored);
    Input input(is_directory ? path + "/data" : path, progress, name);
    recognize(input).read(input, context);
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
