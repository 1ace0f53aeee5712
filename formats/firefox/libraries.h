// Turns the libraries of a Firefox profile into modules, and addresses in them into locations.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "formats/firefox/tables.h"

namespace inlinegrind::firefox {

class Libraries {
 public:
  Libraries(std::span<const Library> listed, const ReadContext& context);

  size_t size() const { return listed_.size(); }
  /// The module of code that keeps the name which the file gives it.
  ModuleId module_of_names(size_t library);
  /// Whether the library's debug information is at hand, which tells more than the file's names.
  bool has_debug_information(size_t library);

  /// `distance` counts from the library's first loaded byte. For a caller it is the return address.
  LocationId locate(size_t library, uint64_t distance, bool is_caller);
  /// The same for a run-time address, which may be in no library.
  LocationId locate(uint64_t address, bool is_caller);

 private:
  struct Known {
    ModuleId of_names;
    ModuleId of_addresses;
    std::optional<bool> has_debug_information;
  };

  ModuleId module_of_addresses(size_t library);

  std::span<const Library> listed_;
  const ReadContext& context_;
  Profile& profile_;
  std::vector<Known> known_;
  /// The libraries that have run-time addresses, by their ends.
  std::map<double, size_t> by_end_;
};

}  // namespace inlinegrind::firefox
