#include "passes/merge.h"

#include <fmt/format.h>

#include <utility>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

// Stored files hold these words.
constexpr std::string_view kCountTopic = "Merged inputs: ";

}  // namespace

void relabel(Profile& profile, const std::function<void(Labels&)>& change) {
  IdVector<LabelsId, LabelsId> merged;
  absl::flat_hash_map<Labels, LabelsId> first;
  for (const LabelsId id : profile.labels.ids()) {
    Labels labels = profile.labels[id];
    change(labels);
    // Arcs and jumps keep their label ids, so the labels themselves must change.
    profile.labels.replace(id, labels);
    merged.push(first.try_emplace(labels, id).first->second);
  }
  profile.rewrite_samples([&](const Sample& sample, CostRow) {
    return std::optional(Sample{sample.stack, merged[sample.labels]});
  });
}

void merge_threads(Profile& profile) {
  relabel(profile, [](Labels& labels) {
    labels.thread = labels.program = labels.arguments = {};
    labels.pid = labels.tid = std::nullopt;
  });
}

void MergedHeader::end_input() {
  uint32_t count = 1;
  std::erase_if(metadata_.comments, [&](std::string_view comment) {
    const auto stated =
        consume_prefix(comment, kCountTopic) ? parse_number<uint32_t>(comment) : std::nullopt;
    count = stated.value_or(count);
    return stated.has_value();
  });
  inputs_ += count;

  std::string_view command = metadata_.command;
  if (consume_prefix(command, kSeveralCommands)) commands_differ_ = true;
  if (!command.empty()) commands_.emplace(command);
  metadata_.command.clear();
  pids_.insert(std::exchange(metadata_.pid, {}));
}

void MergedHeader::finish() {
  if (inputs_ > 1) metadata_.add_comment(fmt::format("{}{}", kCountTopic, inputs_));
  if (pids_.size() == 1) metadata_.pid = *pids_.begin();
  if (commands_.empty()) return;
  metadata_.command = fmt::format(
      "{}{}", commands_differ_ || commands_.size() > 1 ? kSeveralCommands : "", *commands_.begin());
}

}  // namespace inlinegrind
