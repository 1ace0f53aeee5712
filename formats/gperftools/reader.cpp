// The file is machine words: a header (0, 3, 0, period, 0), samples (count, depth, addresses) and a
// trailer (0, 1, 0). The text of /proc/self/maps follows.

#include "formats/common/process_maps.h"
#include "formats/gperftools/gperftools.h"
#include "model/profile_builder.h"
#include "replay/process/locator.h"
#include "replay/process/tasks.h"

namespace inlinegrind {
namespace {

struct WordLayout {
  bool is_64_bit;
  bool swapped;
};

std::optional<WordLayout> layout_of(std::string_view head) {
  for (const WordLayout layout :
       {WordLayout{true, false}, {true, true}, {false, false}, {false, true}}) {
    ByteCursor in(head, layout.swapped);
    if (in.size() >= (layout.is_64_bit ? 40 : 20) && in.word(layout.is_64_bit) == 0 &&
        in.word(layout.is_64_bit) == 3 && in.word(layout.is_64_bit) == 0) {
      return layout;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_gperftools(std::string_view head) { return layout_of(head).has_value(); }

void read_gperftools(Input& input, const ReadContext& context) {
  Profile& profile = context.profile;
  context.builder.refuse_selection();
  ExpansionBudget& budget = context.builder.budget();
  const std::string bytes = budget.read_all(input);
  const WordLayout layout = layout_of(bytes).value_or(WordLayout());
  const uint64_t word_size = layout.is_64_bit ? 8 : 4;
  ByteCursor in(bytes, layout.swapped);
  in.take(3, word_size);
  constexpr Cost kNanosPerMicro = 1000;
  const Cost period = multiply_checked(to_cost(in.word(layout.is_64_bit)), kNanosPerMicro);
  in.skip(word_size);

  std::vector<std::pair<Cost, ByteCursor>> samples;
  for (bool ended = false; !ended;) {
    ByteCursor ahead = in;
    const bool has_head = ahead.size() >= 2 * word_size;
    const uint64_t count = has_head ? ahead.word(layout.is_64_bit) : 0;
    const uint64_t depth = has_head ? ahead.word(layout.is_64_bit) : 0;
    if (!has_head || depth > ahead.size() / word_size) {
      context.diagnostics.warn(
          "{}: offset {}: the file is cut short; every whole sample is used, but the list of "
          "binaries is lost",
          input.name(), bytes.size() - in.size());
      in = {};
      break;
    }
    check_stack_depth(depth);
    budget.add_entries(1);
    const ByteCursor addresses = ahead.take(depth, word_size);
    in = ahead;
    ended = count == 0 && depth == 1;
    if (!ended) samples.emplace_back(to_cost(count), addresses);
  }

  Tasks tasks(profile, context.binaries, context.diagnostics);
  read_process_maps(in.rest(), input.modified(), tasks);
  if (profile.events().empty()) {
    profile.metadata = {.period_type = {"cpu", "nanoseconds"}, .period = period};
  }
  if (profile.metadata.default_event.empty()) profile.metadata.default_event = "cpu";
  const EventId counts = context.builder.add_event({.name = "samples", .unit = "count"});
  const EventId time = context.builder.add_event({.name = "cpu", .unit = "nanoseconds"});
  Locator locator(profile);
  StackBuilder stacks(profile);
  std::vector<LocationId> frames;
  for (auto [count, addresses] : samples) {
    frames.clear();
    uint64_t leaf = 0;
    for (size_t depth = 0; !addresses.empty(); ++depth) {
      const uint64_t address = addresses.word(layout.is_64_bit);
      if (depth == 0) leaf = address;
      // The signal handler's own unwinding may give the leaf a second time.
      if (depth != 1 || address != leaf)
        frames.push_back(locator.locate(tasks.space_of(0, 0), RuntimeAddress(address), depth > 0));
    }
    const size_t nodes_before = profile.stacks.size();
    const SampleId sample = profile.add_sample({stacks.intern(frames), profile.labels.intern({})});
    budget.add_frames(frames.size(), profile.stacks.size() - nodes_before);
    context.builder.add_cost(sample, counts, count);
    context.builder.add_cost(sample, time, multiply_checked(count, period));
  }
}

}  // namespace inlinegrind
