// Names kernel addresses from symbol lists, where there is no vmlinux.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/containers/growing_array.h"
#include "binary/search/file_search.h"

namespace inlinegrind {

/// A kernel's symbol lists, in the format of /proc/kallsyms or System.map. Not thread-safe.
class Kallsyms {
 public:
  /// The lists for a recorded kernel: --kallsyms, or else perf's cached copies and the running
  /// kernel's. Null if there is none that fits.
  static std::unique_ptr<Kallsyms> find(const KernelImage& kernel, const FileSearch& search,
                                        Diagnostics& diagnostics);

  /// Empty if the address has no name, or no list has `module` where the recording had it.
  std::string_view name_at(RuntimeAddress address, const Module& module) const;

 private:
  struct List {
    struct Entry {
      uint64_t address = 0;
      /// Where in `text` the rest of its line is.
      uint32_t begin = 0;
      uint32_t size = 0;
    };
    struct Name {
      std::string_view function;
      /// Empty for the image.
      std::string_view module;
    };

    /// Returns where the list has `anchor_symbol`.
    std::optional<uint64_t> read(const std::string& path, std::string_view anchor_symbol);
    Name at(uint64_t address) const;
    bool has_in_place(std::string_view name, const Placement& placement) const;

    GrowingArray<char> text;
    /// By address.
    GrowingArray<Entry> entries;
    /// The lowest address of each module.
    absl::flat_hash_map<std::string, RuntimeAddress> modules;
    uint64_t shift = 0;
  };

  /// Reads candidates until one fits the kernel. False if none is left.
  bool read_next() const;

  KernelImage kernel_;
  bool was_given_ = false;
  /// All lists but the first are read only when a module needs them.
  mutable std::deque<std::string> unread_;
  mutable std::deque<List> lists_;
};

}  // namespace inlinegrind
