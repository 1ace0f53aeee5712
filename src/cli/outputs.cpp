#include "cli/outputs.h"

#include <unistd.h>

#include <algorithm>

namespace inlinegrind {

Outputs::Outputs(std::span<const OutputRequest> requests) {
  for (const OutputRequest& request : requests) results_.emplace_back(request);
}

void Outputs::write_those_ready(const WriteContext& context, Progress& progress) {
  const bool has_stacks = context.profile.shape() == Shape::kStacks;
  for (auto& [request, output, written] : results_) {
    if (written || (request.writer.needs.stacks && !has_stacks)) continue;
    progress.begin(fmt::format("write {}", request.format->name));
    if (is_standard_output(request.path)) progress.hide();
    request.writer.write(context, output);
    output.close();
    written = true;
  }
}

bool Outputs::all_written() const { return std::ranges::all_of(results_, &Result::written); }

void Outputs::commit() {
  for (Result& result : results_) result.output.commit();
}

void Outputs::print_default_names() const {
  for (const Result& result : results_) {
    if (result.request.is_default && result.request.path != "-")
      write_fully(STDOUT_FILENO, result.request.path + "\n", "standard output");
  }
}

}  // namespace inlinegrind
