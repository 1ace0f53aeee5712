#include "formats/report/title.h"

#include "base/wording.h"
#include "views/noise.h"

namespace inlinegrind {
namespace {

void write_change(const WriteContext& context, const Figures& figures, Screen& screen) {
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  screen.heading(context.noise->summary());
  screen.heading(fmt::format("{} before, {} after; shares are of the first; {} is within noise",
                             figures.amount(profile.total(measure.before)),
                             figures.amount(profile.total(measure.after)), Figures::kNoiseMark));
}

/// Such as "12.5% of the recording". Empty if the filters took nothing from this event.
std::string share_left(const Profile& profile, EventId event, std::string_view whole) {
  if (!event || profile.filtered_out(event) == 0) return {};
  Cost all = profile.total(event);
  add_checked(all, profile.filtered_out(event));
  return fmt::format("{} of the {}", percent(profile.total(event), all), whole);
}

void write_share_left(const Profile& profile, const Measure& measure, Screen& screen) {
  const std::string after = share_left(profile, measure.after, "recording");
  const std::string before = share_left(profile, measure.before, "base");
  if (after.empty() && before.empty()) return;
  screen.heading(fmt::format("The filters leave {}{}{}; shares are of what is left", after,
                             after.empty() || before.empty() ? "" : " and ", before));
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
  write_share_left(profile, measure, screen);
  if (profile.metadata.has(Remark::kStacksEstimated))
    screen.heading(text_of(Remark::kStacksEstimated));
}

}  // namespace inlinegrind
