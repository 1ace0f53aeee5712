#pragma once

#include <span>

#include "binary/source_frames.h"
#include "model/profile.h"

namespace inlinegrind {

/// Interns what a binary said of its addresses.
class FrameImporter {
 public:
  FrameImporter(Profile& profile, ModuleId module) : profile_(profile), module_(module) {}

  /// The innermost of `frames`. If `host` is given, it takes the outermost function's place.
  FrameId import(std::span<const SourceFrame> frames, FunctionId host = {});

 private:
  FunctionId function_of(const SourceFrame& frame);
  StringId file_of(const std::string* path);

  Profile& profile_;
  ModuleId module_;
  FunctionId last_host_;
  std::vector<std::pair<SourceFrame, FrameId>> last_;
  absl::flat_hash_map<const SourceFunction*, FunctionId> functions_;
  absl::flat_hash_map<const std::string*, StringId> files_;
};

}  // namespace inlinegrind
