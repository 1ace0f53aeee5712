// Stacks as Valgrind's DHAT and Massif print them, and as Rust's dhat crate does:
//
//   0x109259: grab (alloc.cpp:6)
//   0x109259: churn() (alloc.cpp:19)
//   0x48417B4: malloc (in /usr/lib/libc.so.6)
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/common/heap_import.h"

namespace inlinegrind {

/// The distinct frames of one file.
class ValgrindFrames {
 public:
  using FrameNumber = Id<struct ValgrindFrameTag>;

  explicit ValgrindFrames(Profile& profile) : profile_(profile), named_(profile) {}

  /// Text of any other form is taken as a name.
  FrameNumber intern(std::string_view text);

  /// The locations of a stack, leaf first. Frames in a row that have one address are a function and
  /// those inlined into it. The result is valid until the next call.
  std::span<const LocationId> locations_of(std::span<const FrameNumber> leaf_first);

 private:
  struct Printed {
    std::optional<uint64_t> address;
    std::string_view module;
    NamedFrame frame;
  };

  static Printed parse(std::string_view text);
  LocationId location_of(std::span<const FrameNumber> chain);

  Profile& profile_;
  NamedLocations named_;
  StringPool texts_;
  /// By the index of the text.
  IdVector<FrameNumber, Printed> frames_{1};
  absl::flat_hash_map<std::vector<FrameNumber>, LocationId> chains_;
  std::vector<LocationId> stack_;
};

}  // namespace inlinegrind
