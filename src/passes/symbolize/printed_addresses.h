#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "binary/binary.h"
#include "model/profile.h"
#include "passes/symbolize/symbol_matcher.h"

namespace inlinegrind {

/// Finds the ELF addresses of frames in `perf script` text. By version and mode perf prints file
/// offsets or run-time addresses, and no build id; the printed "symbol+offset" tells both which
/// kind an address is and whether the binary is the one that ran.
class PrintedAddresses {
 public:
  /// Weighs the evidence of all the module's printed `locations`.
  PrintedAddresses(const Profile& profile, Binary& binary, std::span<const LocationId> locations);

  /// How the binary contradicts the text; empty if it does not.
  const std::string& contradiction() const { return contradiction_; }
  /// Whether anything shows that the binary is the one that ran.
  bool confirmed() const { return confirmed_; }

  /// Unknown where that cannot be told. Also takes a location that was printed without its module,
  /// and then only checks that some symbol starts where the printed one does.
  ElfAddress address_of(LocationId id);

 private:
  void weigh_named(LocationId id);
  void weigh_calls(std::span<const LocationId> locations);
  std::vector<ElfAddress> readings(const Location& location);
  bool confirm(LocationId id, ElfAddress address);

  const Profile& profile_;
  Binary& binary_;
  SymbolMatcher matcher_;
  absl::flat_hash_map<LocationId, ElfAddress> placed_;
  /// How many frames were seen at each load bias, and how many at their file offsets.
  std::map<uint64_t, size_t> biases_;
  size_t at_offsets_ = 0;
  std::string contradiction_;
  bool confirmed_ = false;
};

}  // namespace inlinegrind
