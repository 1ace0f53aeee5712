#include "formats/report/wait_table.h"

#include "base/text.h"
#include "views/waits.h"

namespace inlinegrind {
namespace {

std::string threads_at(const Profile& profile, const WaitingPlace& place) {
  if (!place.thread) return "";
  return fmt::format(
      "{}{}: ", profile.strings[place.thread],
      place.thread_count > 1 ? fmt::format(" ({} threads)", place.thread_count) : "");
}

}  // namespace

void write_wait_table(const WriteContext& context, const Figures& figures,
                      const IdVector<FunctionId, std::string>& labels, Cost least, Screen& screen) {
  constexpr size_t kMostRows = 10;
  const Profile& profile = context.profile;
  const Measure measure = context.measure();
  if (measure.before) return;
  std::vector<WaitingPlace> places =
      waiting_places(profile, measure.after, context.own_directories);
  std::erase_if(places, [&](const WaitingPlace& place) { return place.cost < least; });
  if (places.empty()) return;
  places.resize(std::min(places.size(), kMostRows));

  screen.blank_line();
  screen.heading("Who waited most");
  screen.heading(figures.title("waited") + " thread, and the line that it waited at");
  for (const WaitingPlace& place : places) {
    const Frame& call = place.call;
    std::string remark = fmt::format("  {}", profile.name_of(place.reason));
    if (call.line != 0)
      remark += fmt::format(" at {}:{}", base_name(profile.strings[call.file]), call.line);
    screen.row(figures.cell(place.cost) + ' ', figures.tone(place.cost), "",
               threads_at(profile, place) + (call.function ? labels[call.function] : "(no stack)"),
               remark);
  }
  screen.row("", Screen::Tone::kPlain, "", "",
             "Leave out idle threads with --ignore FUNCTION, or choose with --only-comm NAME");
}

}  // namespace inlinegrind
