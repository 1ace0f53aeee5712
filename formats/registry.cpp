#include "formats/registry.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text/text.h"
#include "formats/annotate/annotate.h"
#include "formats/bolt/bolt.h"
#include "formats/callgrind/callgrind.h"
#include "formats/cpuprofile/cpuprofile.h"
#include "formats/dhat/dhat.h"
#include "formats/firefox/firefox.h"
#include "formats/folded/folded.h"
#include "formats/gperftools/gperftools.h"
#include "formats/heap_text/heap_text.h"
#include "formats/heaptrack/heaptrack.h"
#include "formats/html/html.h"
#include "formats/json/json.h"
#include "formats/llvm_profile/llvm_profile.h"
#include "formats/massif/massif.h"
#include "formats/perf_data/perf_data.h"
#include "formats/perf_script/perf_script.h"
#include "formats/pprof/pprof.h"
#include "formats/report/report.h"
#include "formats/source/source.h"
#include "formats/speedscope/speedscope.h"
#include "formats/stack_counts/stack_counts.h"
#include "formats/svg/svg.h"
#include "formats/xml/xml.h"

namespace inlinegrind {
namespace {

constexpr std::array kFormats = {
    &kPerfDataFormat,     //
    &kGperftoolsFormat,   //
    &kCallgrindFormat,    //
    &kHeaptrackFormat,    //
    &kDhatFormat,         //
    &kMassifFormat,       //
    &kJemallocFormat,     //
    &kLegacyHeapFormat,   //
    &kFoldedFormat,       //
    &kXmlFormat,          //
    &kPprofFormat,        //
    &kFirefoxFormat,      //
    &kCpuprofileFormat,   //
    &kSpeedscopeFormat,   //
    &kBpftraceFormat,     //
    &kStackBlocksFormat,  //
    &kReportFormat,       //
    &kAnnotateFormat,     //
    &kJsonFormat,         //
    &kSourceFormat,       //
    &kPerfScriptFormat,   //
    &kHtmlFormat,         //
    &kSvgFormat,          //
    &kLlvmProfileFormat,  //
    &kBoltFormat,         //
};

template <class Function>
std::vector<const Format*> formats_with(Function Format::* function) {
  std::vector<const Format*> formats(kFormats.begin(), kFormats.end());
  std::erase_if(formats, [&](const Format* format) { return format->*function == nullptr; });
  return formats;
}

bool has_ending(std::string_view path, std::span<const std::string_view> endings) {
  return std::ranges::any_of(endings,
                             [&](std::string_view ending) { return path.ends_with(ending); });
}

}  // namespace

std::span<const Format* const> output_formats() {
  static const std::vector<const Format*> formats = formats_with(&Format::configure);
  return formats;
}

std::span<const Format* const> input_formats() {
  static const std::vector<const Format*> formats = [] {
    std::vector<const Format*> readers = formats_with(&Format::read);
    std::ranges::stable_sort(readers, {}, &Format::signature);
    return readers;
  }();
  return formats;
}

std::string list_of_input_formats() {
  std::string list;
  for (const Format* format : input_formats()) {
    if (!list.empty()) list += format == input_formats().back() ? " or " : ", ";
    list += format->input_title;
  }
  return list;
}

const Format* output_format(std::string_view name) {
  for (const Format* format : output_formats()) {
    if (format->name == name) return format;
  }
  return nullptr;
}

const Format& output_format_for(std::string_view path) {
  for (const Format* format : output_formats()) {
    if (has_ending(path, format->endings) || has_ending(path, format->rarer_endings))
      return *format;
  }
  return *output_formats().front();
}

}  // namespace inlinegrind
