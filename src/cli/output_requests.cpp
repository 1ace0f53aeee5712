#include "cli/output_requests.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"

namespace inlinegrind {
namespace {

/// The stem has no dot, which keeps one format's default names from extending one another.
std::string default_path(const Format& format, std::string_view source) {
  constexpr size_t kLongestStem = 100;
  if (format.default_path.empty()) return "-";
  while (consume_suffix(source, "/")) {
  }
  source = base_name(source == "-" ? "stdin" : source);
  consume_prefix(source, "callgrind.out.");
  std::string stem(source.substr(0, kLongestStem));
  std::replace_if(
      stem.begin(), stem.end(), [](char c) { return !is_word_char(c) && c != '-'; }, '_');
  return fmt::format(fmt::runtime(format.default_path), stem);
}

void check_targets(const std::vector<OutputRequest>& outputs,
                   const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  std::set<fs::path> targets;
  std::error_code ignored;
  for (const OutputRequest& output : outputs) {
    if (output.path.empty()) throw UsageError("--output takes a file's name");
    if (!targets.insert(fs::absolute(output.path, ignored).lexically_normal()).second &&
        output.path != "/dev/null") {
      throw UsageError(fmt::format("the output {} is given twice", output.path));
    }
    const auto is_output = [&](const std::string& input) {
      return output.path != "-" && fs::is_regular_file(input, ignored) &&
             fs::equivalent(input, output.path, ignored);
    };
    if (std::any_of(inputs.begin(), inputs.end(), is_output))
      throw UsageError(fmt::format("the output {} would overwrite an input", output.path));
  }
}

}  // namespace

std::vector<OutputRequest> output_requests(const OptionValues& options, std::string_view source,
                                           const std::vector<std::string>& inputs) {
  // A bad value is a mistake even where its format is not written.
  std::map<const Format*, Writer> writers;
  for (const Format* format : output_formats()) writers[format] = format->configure(options);

  const Format* chosen = output_format(options.value("format"));
  std::vector<OutputRequest> outputs;
  for (const std::string& path : options.all("output")) {
    const Format* format = chosen != nullptr ? chosen : &output_format_for(path);
    outputs.push_back({format, writers[format], path});
  }
  if (outputs.empty()) {
    const Format* format = chosen != nullptr ? chosen : output_formats().front();
    outputs.push_back({format, writers[format], default_path(*format, source), true});
  }
  check_targets(outputs, inputs);
  return outputs;
}

}  // namespace inlinegrind
