#include "formats/report/title.h"

#include "base/wording.h"
#include "views/noise.h"

namespace inlinegrind {
namespace {

void write_change(const WriteContext& context, const Figures& figures, Screen& screen) {
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  const Cost before = profile.total(measure.before);
  const Cost after = profile.total(measure.after);
  const std::string start =
      fmt::format("{}: {} before", profile.events()[measure.after].name, figures.amount(before));
  if (screen.width() == 0)
    return screen.heading(fmt::format("{}, {} after", start, with_commas(after)));

  const Noise& noise = *context.noise;
  screen.heading(fmt::format(
      "{}, {} after: {}{}{}", start, figures.amount(after), after >= before ? "+" : "-",
      percent(std::abs(after - before), figures.whole()),
      after != before && noise.explains_total(before, after - before) ? ", within noise" : ""));
  std::string base =
      noise.base_runs() > 1 ? fmt::format("mean of {} runs", noise.base_runs()) : "base's total";
  if (noise.is_normalized()) base += ", normalized";
  screen.heading(
      fmt::format("Changes are shares of the {}; {} is within noise", base, Figures::kNoiseMark));
}

}  // namespace

void write_title(const WriteContext& context, const Figures& figures, Screen& screen) {
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  if (measure.before) {
    write_change(context, figures, screen);
  } else {
    const Cost total = profile.total(measure.after);
    const EventId count = profile.events().sample_count_of(measure.after);
    screen.heading(
        fmt::format("{}: {}{}", profile.events()[measure.after].name, figures.amount(total),
                    count && count != measure.after
                        ? fmt::format(" in {} samples", with_commas(profile.total(count)))
                        : ""));
    if (figures.whole() != std::abs(total)) {
      screen.heading(fmt::format("Shares are of {}, {}", figures.amount(figures.whole()),
                                 figures.are_changes()
                                     ? "the total of the profile's own base"
                                     : "the sum of the costs without their signs"));
    }
  }
  if (profile.metadata.has(Remark::kStacksEstimated))
    screen.heading(text_of(Remark::kStacksEstimated));
}

}  // namespace inlinegrind
