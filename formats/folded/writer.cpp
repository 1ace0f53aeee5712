#include <map>

#include "formats/folded/folded.h"
#include "formats/folded/frame_labels.h"
#include "formats/folded/word_tree.h"
#include "passes/hybrid_events.h"
#include "passes/stack_walk.h"

namespace inlinegrind {
namespace {

/// Adds the stacks of one root to the tree.
struct LineCollector {
  void enter(LocationId location) {
    uint32_t node = path.back();
    for (const StringId word : labels.of_location(location, in_java)) node = tree.child(node, word);
    path.push_back(node);
  }
  void sample(SampleId sample) {
    const uint32_t node = path.back() != 0 ? path.back() : tree.child(0, labels.placeholder());
    tree[node].weight += profile.cost(sample, event);
    if (baseline) tree[node].baseline += profile.cost(sample, baseline);
  }
  void leave() { path.pop_back(); }

  const Profile& profile;
  EventId event;
  EventId baseline;
  FrameLabels& labels;
  WordTree& tree;
  bool in_java;
  std::vector<uint32_t> path;
};

void note_events_left_out(const WriteContext& context) {
  const Profile& profile = context.profile;
  const EventId shown = profile.default_event();
  std::string names;
  for (const EventId event : profile.events().ids()) {
    if (event == shown || profile.events()[event].is_baseline() ||
        profile.events().counts_samples(event) ||
        hybrid_sum_name(profile.events()[event].name) == profile.events()[shown].name)
      continue;
    names.append(names.empty() ? "" : ", ").append(profile.events()[event].name);
  }
  if (!names.empty()) {
    context.diagnostics.note("folded stacks show {} only; left out: {} (--event-filter chooses)",
                             profile.events()[shown].name, names);
  }
}

void write_folded(const WriteContext& context, const FoldedOptions& options, Output& output) {
  const Profile& profile = context.profile;
  const auto [event, baseline] = context.measure();
  note_events_left_out(context);

  FrameLabels labels(profile, options);
  using Root = std::pair<StringId, bool>;
  IdVector<LabelsId, Root> roots;
  for (const Labels& thread : profile.labels)
    roots.push({labels.of_thread(thread), labels.is_java(thread)});
  std::map<Root, std::vector<SampleId>> by_root;
  for (const SampleId sample : context.measure().samples_with_cost(profile))
    by_root[roots[profile.samples()[sample].labels]].push_back(sample);
  WordTree tree;
  for (const auto& [root, samples] : by_root) {
    LineCollector collector{profile,
                            event,
                            baseline,
                            labels,
                            tree,
                            root.second,
                            {root.first ? tree.child(0, root.first) : 0}};
    walk_stacks(profile, samples, collector);
  }
  tree.print(labels.words(), static_cast<bool>(baseline), output);
}

}  // namespace

Writer configure_folded(const OptionValues& options) {
  const FoldedOptions chosen{.mark_inlines = options.has("mark-inlines"),
                             .mark_kernel = options.has("kernel") || options.has("all"),
                             .mark_jit = options.has("jit") || options.has("all"),
                             .show_pid = options.has("pid"),
                             .show_tid = options.has("tid"),
                             .show_addresses = options.has("addrs"),
                             .show_lines = options.has("context") || options.has("srcline")};
  return {[chosen](const WriteContext& context, Output& output) {
    write_folded(context, chosen, output);
  }};
}

}  // namespace inlinegrind
