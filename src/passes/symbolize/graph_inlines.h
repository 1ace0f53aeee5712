#pragma once

#include <absl/container/inlined_vector.h>

#include <span>
#include <string>
#include <vector>

#include "binary/binary_store.h"
#include "binary/resolver.h"
#include "binary/source_frames.h"
#include "model/profile.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {

/// Interns the frames that a binary gave for its addresses into a profile.
class FrameImporter {
 public:
  FrameImporter(Profile& profile, ModuleId module) : profile_(profile), module_(module) {}

  /// Returns the innermost of `frames`. If given, `outer_function` replaces the outermost one.
  FrameId import(std::span<const SourceFrame> frames, FunctionId outer_function = {});

 private:
  FunctionId function_of(const SourceFrame& frame);
  StringId file_of(const std::string* path);

  Profile& profile_;
  ModuleId module_;
  FunctionId last_outer_function_;
  std::vector<std::pair<SourceFrame, FrameId>> last_;
  absl::flat_hash_map<const SourceFunction*, FunctionId> functions_;
  absl::flat_hash_map<const std::string*, StringId> files_;
};

/// If the profile is Cachegrind's, which names no binaries, moves the lines that its command's
/// program holds into that module. Symbolizing then gives them inlined functions.
void find_cachegrind_program(Profile& profile, BinaryStore& binaries, WorkerPool& pool,
                             InlineSource source, Diagnostics& diagnostics);

/// Finds what was inlined into the functions of a callgrind file, for one module. A location with
/// an address is looked up. One with only a line gets what all its function's instructions on that
/// line have in common.
class InlineExpansion {
 public:
  InlineExpansion(const Profile& profile, Binary& binary, std::span<const LocationId> locations);

  const std::vector<ElfAddress>& addresses_needed() const { return needed_; }

  /// Why the binary is another build, or empty. Lacking a build id, it compares names and lines.
  std::string contradiction(const ResolveRequest& resolved) const;
  /// The file that declares the location's outer function. Null if there are none or several.
  const std::string* home_of(const Location& location, const ResolveRequest& resolved) const;

  struct Expanded {
    LocationId location;
    FrameId frame;
    /// The line has code of several inlined functions, so the frames stop short.
    bool ambiguous = false;
  };
  std::vector<Expanded> expand(const ResolveRequest& resolved, Profile& profile,
                               FrameImporter& importer) const;

 private:
  using Candidates = absl::InlinedVector<const Resolution*, 4>;

  Candidates candidates(const Location& location, const ResolveRequest& resolved) const;

  const Profile& profile_;
  std::vector<LocationId> locations_;
  std::vector<ElfAddress> needed_;
  /// The addresses of all instructions, for each function whose locations have no address.
  absl::flat_hash_map<FunctionId, std::vector<ElfAddress>> instructions_;
  mutable absl::flat_hash_map<std::pair<FunctionId, uint32_t>, std::vector<const Resolution*>>
      by_line_;
  size_t named_ = 0;
  size_t misnamed_ = 0;
};

}  // namespace inlinegrind
