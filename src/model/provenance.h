// When, on what machine and by what a profile was recorded. The facts live in the profile's
// comments, so every format that stores comments keeps them. The host's name is not among them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/metadata.h"

namespace inlinegrind {

/// Each fact is empty if it is not known.
struct Provenance {
  /// Stands for a fact on which merged inputs differ. Stored files hold this word.
  static constexpr std::string_view kVarious = "various";

  /// As in "2024-05-06T07:08:09Z". The Z is missing from a local time of an unknown zone.
  std::string date;
  std::string processor;
  /// How many were online, in decimal.
  std::string cores;
  /// Its release.
  std::string kernel;
  /// With its version, as in "perf 6.1".
  std::string recorder;

  void set_date(int64_t seconds_since_epoch);
  /// Takes what perf.data calls perf's version. Another recorder puts its whole name there.
  void set_perf_version(std::string_view version);
  /// Adds another input's facts, and keeps the earlier date. The inputs' order does not matter.
  void include(const Provenance& other);

  static bool is_stated_in(std::string_view comment);
  /// What the comments state. Without a date there, it is that of pprof's own field.
  static Provenance of(const Metadata& metadata);
  /// Removes the comments that state these facts, and returns the facts.
  static Provenance take_from(Metadata& metadata);
  void add_to(Metadata& metadata) const;
};

}  // namespace inlinegrind
