// Lists each hot source file's hot lines, with their self and inclusive costs.
#include <algorithm>
#include <cstdlib>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/source/source.h"
#include "model/units.h"
#include "views/line_costs.h"
#include "views/source_files.h"

namespace inlinegrind {
namespace {

constexpr uint32_t kContextLines = 2;

class SourceLister {
 public:
  SourceLister(const WriteContext& context, double limit, Output& output)
      : context_(context),
        profile_(context.profile),
        measure_(context.measure()),
        whole_(measure_.whole(profile_)),
        least_(static_cast<double>(std::abs(whole_)) * limit / 100),
        output_(output) {}

  void write() {
    std::vector<FileCosts> files = line_costs(profile_, measure_, measure_.samples_in(profile_));
    std::erase_if(files, [](const FileCosts& file) { return file.lines.empty(); });
    if (files.empty()) throw Error("the profile has no source lines; build the program with -g");
    Cost without_lines =
        profile_.total(measure_.after) - (measure_.before ? profile_.total(measure_.before) : 0);
    for (const FileCosts& file : files) {
      for (const auto& [number, costs] : file.lines) without_lines -= costs.self;
    }
    // A missing file that only calls others, as the C library's start-up code does, shows nothing.
    std::erase_if(files, [&](const FileCosts& file) {
      return std::ranges::none_of(file.lines,
                                  [&](const auto& line) { return is_hot(line.second); }) ||
             (file.whole.self == 0 && source_of(file).withheld == Withheld::kMissing);
    });
    // Sorting by inclusive cost puts the program's own files first, even if libraries do the work.
    std::ranges::stable_sort(files, std::greater(), [&](const FileCosts& file) {
      return std::pair(has_text(file), std::abs(file.whole.inclusive));
    });

    output_.print("{}{} by source line\n", measure_.before ? "Change of " : "",
                  printable(profile_.events()[measure_.after].name));
    for (const FileCosts& file : files) write_file(file);
    if (without_lines != 0)
      output_.print("\n{} of self cost is in code without lines\n", trim(figures(without_lines)));
    sources_.report(context_.diagnostics);
  }

 private:
  bool is_hot(const LineCosts& costs) const {
    return static_cast<double>(std::max(std::abs(costs.self), std::abs(costs.inclusive))) >= least_;
  }

  const SourceFile& source_of(const FileCosts& file) {
    return sources_.open(std::string(profile_.strings[file.file]));
  }
  bool has_text(const FileCosts& file) { return source_of(file).withheld == Withheld::kNo; }

  std::string figures(Cost cost) const {
    if (cost == 0) return {};
    const std::string_view sign = measure_.before && cost > 0 ? "+" : "";
    return fmt::format("{}{} {:>7}", sign,
                       brief_quantity(cost, profile_.events()[measure_.after].unit),
                       fmt::format("{}{}", sign, percent(cost, whole_)));
  }

  void write_row(const LineCosts& costs, std::string_view number, std::string_view text) {
    output_.print("{}\n", trim_right(fmt::format("{:>16} {:>16} {:>5}  {}", figures(costs.self),
                                                 figures(costs.inclusive), number, text)));
  }

  /// The hot lines, each with its neighbours if the file's text may be shown.
  void write_file(const FileCosts& file) {
    const SourceFile& source = source_of(file);
    const SourceText& text = source.text;
    output_.print("\n== {}{}\n{:>16} {:>16} {:>5}\n", printable(profile_.strings[file.file]),
                  has_text(file) ? "" : printable(fmt::format(" ({})", source.reason)), "self",
                  "inclusive", "line");
    write_row(file.whole, "all", "");
    uint64_t next = 0;
    for (const auto& [hot, costs] : file.lines) {
      if (!is_hot(costs)) continue;
      const bool is_shown = hot <= text.line_count();
      const uint64_t first = is_shown ? std::max(hot, kContextLines + 1) - kContextLines : hot;
      const uint64_t last =
          is_shown ? std::min<uint64_t>(hot + kContextLines, text.line_count()) : hot;
      // A gap of one line is printed, since "..." would be no shorter.
      if (is_shown && next != 0 && first > next + 1) write_row({}, "...", "");
      if (!is_shown || next == 0 || first > next + 1) next = first;
      const std::vector<std::string> lines = text.lines(next, last);
      for (size_t index = 0; next <= last; ++next, ++index) {
        const auto line = file.lines.find(static_cast<uint32_t>(next));
        write_row(line != file.lines.end() ? line->second : LineCosts(), std::to_string(next),
                  is_shown ? std::string_view(lines[index]) : "");
      }
    }
  }

  const WriteContext& context_;
  const Profile& profile_;
  Measure measure_;
  Cost whole_;
  double least_;
  Output& output_;
  SourceFiles sources_{profile_, context_.binaries, context_.names, context_.own_directories};
};

}  // namespace

Writer configure_source(const OptionValues& options) {
  return {[limit = options.get(option::kLimit).value_or(1)](const WriteContext& context,
                                                            Output& output) {
    SourceLister(context, limit, output).write();
  }};
}

}  // namespace inlinegrind
