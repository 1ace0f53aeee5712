#include "passes/symbolize/frame_importer.h"

#include <algorithm>

#include "base/text.h"

namespace inlinegrind {

FrameId FrameImporter::import(std::span<const SourceFrame> frames, FunctionId host) {
  // Neighbouring addresses share most of their frames.
  const auto same = [](const SourceFrame& source, const std::pair<SourceFrame, FrameId>& old) {
    return source.function == old.first.function && source.file == old.first.file &&
           source.line == old.first.line;
  };
  if (std::exchange(last_host_, host) != host) last_.clear();
  last_.erase(std::mismatch(frames.begin(), frames.end(), last_.begin(), last_.end(), same).second,
              last_.end());
  FrameId outer = last_.empty() ? FrameId() : last_.back().second;
  for (const SourceFrame& source : frames.subspan(last_.size())) {
    const bool is_host = host && !outer;
    Frame frame{is_host ? host : function_of(source), file_of(source.file), source.line, outer};
    // Valgrind spells paths in its own way, and two spellings would split the function.
    const StringId home = profile_.functions[frame.function].file;
    if (frame.file == kEmptyString ||
        (is_host && base_name(profile_.strings[frame.file]) == base_name(profile_.strings[home]))) {
      frame.file = home;
    }
    outer = profile_.frames.intern(frame);
    last_.emplace_back(source, outer);
  }
  return outer;
}

FunctionId FrameImporter::function_of(const SourceFrame& frame) {
  const SourceFunction* function = frame.function;
  FunctionId& id = functions_[function];
  if (!id) {
    // GCC says nothing of where a lambda is declared, but its code is in that file.
    const StringId file = file_of(function->file != nullptr ? function->file : frame.file);
    id = profile_.add_function(
        {module_, profile_.strings.intern(function->name), file, function->line},
        function->linkage_name);
  }
  return id;
}

StringId FrameImporter::file_of(const std::string* path) {
  if (path == nullptr) return kEmptyString;
  StringId& id = files_[path];
  if (!id) id = profile_.strings.intern(*path);
  return id;
}

}  // namespace inlinegrind
