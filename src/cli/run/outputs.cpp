#include "cli/run/outputs.h"

#include <unistd.h>

#include <algorithm>

#include "cli/run/file_checks.h"
#include "cli/terminal/viewers.h"

namespace inlinegrind {

Outputs::Outputs(std::span<const OutputRequest> requests, bool pages) {
  for (const OutputRequest& request : requests) {
    Result& result = results_.emplace_back(request);
    if (pages && is_standard_output(request.path) && can_page()) result.output.hold();
  }
}

void Outputs::write_those_ready(const Profile& profile,
                                const std::function<WriteContext(NameStyle)>& context_in,
                                Progress& progress) {
  const bool has_stacks = profile.shape() == Shape::kStacks;
  for (auto& [request, path, output, written] : results_) {
    if (written || (request.writer.needs.stacks && !has_stacks)) continue;
    if (!request.writer.needs.runs && !profile.metadata.runs.empty()) continue;
    progress.begin(fmt::format("write {}", request.format->name));
    if (is_standard_output(path)) progress.hide();
    WriteContext context = context_in(request.style);
    context.arcs = arcs_ ? &*arcs_ : nullptr;
    context.is_opened = request.is_opened;
    request.writer.write(context, output);
    output.close();
    written = true;
  }
}

bool Outputs::all_written() const { return std::ranges::all_of(results_, &Result::written); }

bool Outputs::keep_arcs(const Profile& profile) {
  const auto shows_arcs = [](const Result& result) { return result.request.writer.needs.arcs; };
  if (profile.shape() != Shape::kCallGraph || std::ranges::none_of(results_, shows_arcs))
    return false;
  arcs_ = arc_tree(profile, [&](LocationId id) { return profile.locations[id].address.known(); });
  return std::ranges::all_of(results_,
                             [&](const Result& one) { return one.written || shows_arcs(one); });
}

void Outputs::commit() {
  for (const Result& result : results_) check_not_read(result.path);
  for (auto& [request, path, output, written] : results_) {
    if (request.numbered_stem.empty()) {
      output.commit();
      continue;
    }
    // Another run may have taken the name meanwhile.
    for (size_t number = 1; !output.commit_as_new(path); ++number)
      path = request.numbered_path(number);
  }
}

void Outputs::show_held() const {
  for (const Result& result : results_) {
    if (!result.output.held().empty()) show_paged(result.output.held());
  }
}

void Outputs::print_default_names() const {
  for (const Result& result : results_) {
    if (result.request.is_default && result.path != "-")
      write_fully(STDOUT_FILENO, result.path + "\n", "standard output");
  }
}

}  // namespace inlinegrind
