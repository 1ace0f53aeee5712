#include "cli/options/output_requests.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text/text.h"
#include "cli/options/general_options.h"

namespace inlinegrind {
namespace {

/// The stem has no dot, which keeps one format's default names from extending one another.
std::string stem_of(std::string_view source) {
  constexpr size_t kLongestStem = 100;

  while (consume_suffix(source, "/")) {
  }
  source = base_name(source == "-" ? "stdin" : source);
  consume_prefix(source, "callgrind.out.");
  std::string stem(source.substr(0, kLongestStem));
  std::replace_if(
      stem.begin(), stem.end(), [](char c) { return !is_word_char(c) && c != '-'; }, '_');
  return stem;
}

std::string default_path(const Format& format, std::string_view stem) {
  return format.default_path.empty() ? "-" : fmt::format(fmt::runtime(format.default_path), stem);
}

std::map<std::string_view, const Option*> options_heeded_by(const Format& format) {
  std::map<std::string_view, const Option*> names;
  for (const auto* options : {&format.writer_options.options, &format.shared_options}) {
    for (const Option* option : *options) names.emplace(option->name, option);
  }
  return names;
}

}  // namespace

std::string OutputRequest::numbered_path(size_t number) const {
  return default_path(*format,
                      number == 1 ? numbered_stem : fmt::format("{}-{}", numbered_stem, number));
}

std::vector<std::string_view> unheeded_options(const OptionValues& options,
                                               const std::vector<OutputRequest>& outputs) {
  std::map<std::string_view, const Option*> names;
  for (const Format* format : output_formats()) names.merge(options_heeded_by(*format));
  for (const OutputRequest& output : outputs) {
    for (const auto& [name, option] : options_heeded_by(*output.format)) names.erase(name);
  }
  std::vector<std::string_view> given;
  for (const auto& [name, option] : names) {
    if (options.has(*option)) given.push_back(name);
  }
  return given;
}

std::vector<OutputRequest> output_requests(const OptionValues& options, std::string_view source,
                                           bool is_recorded) {
  // A bad value is a mistake even where its format is not written.
  std::map<const Format*, Writer> writers;
  for (const Format* format : output_formats()) writers[format] = format->configure(options);

  const Format* chosen = output_format(options.get(option::format()));
  std::vector<OutputRequest> outputs;
  for (const std::string& path : options.get(option::kOutput)) {
    if (path.empty()) throw UsageError("--output takes a file's name");
    const Format* format = chosen != nullptr ? chosen : &output_format_for(path);
    outputs.push_back({format, writers[format], path});
  }
  if (outputs.empty()) {
    const Format* format = chosen != nullptr ? chosen : output_formats().front();
    const std::string stem = stem_of(source);
    OutputRequest output{format, writers[format], default_path(*format, stem), true};
    if (is_recorded && !is_standard_output(output.path)) {
      output.numbered_stem = stem;
      for (size_t number = 2; ::access(output.path.c_str(), F_OK) == 0; ++number)
        output.path = output.numbered_path(number);
    }
    outputs.push_back(output);
  }
  return outputs;
}

}  // namespace inlinegrind
