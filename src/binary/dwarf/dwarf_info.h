// The entry to a binary's DWARF: finds the unit of an address, and gives each thread a resolver.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "binary/dwarf/debug_sections.h"
#include "binary/dwarf/line_table.h"
#include "binary/source_frames.h"

struct Dwarf;

namespace inlinegrind {

class UnitResolver;

/// A debug file's DWARF. Units are indexed up front, and each is decoded only for the addresses
/// that lie in it.
class DwarfInfo {
 public:
  /// The offset of a unit's root entry.
  using UnitOffset = uint64_t;

  /// `shared` is the dwz file that `file` refers to, or null. Both must outlive this, and this
  /// must outlive the work that it offers to `pool`.
  DwarfInfo(const ElfFile& file, const ElfFile* shared, WorkerPool& pool, Diagnostics& diagnostics);
  DwarfInfo(const DwarfInfo&) = delete;
  DwarfInfo& operator=(const DwarfInfo&) = delete;
  ~DwarfInfo();

  /// Builds the index, once. Damaged DWARF gives a warning and an empty index.
  void load();

  /// This and the following methods need load() to have run.
  std::optional<UnitOffset> unit_at(ElfAddress address) const;
  /// See UnitResolver::resolve(). Different workers may run at once.
  void resolve(UnitOffset unit, std::span<Resolution* const> resolutions, FrameDetail detail,
               size_t worker);
  std::string producer(UnitOffset unit);
  /// The units that have code. A unit with several ranges is listed once for each.
  std::vector<UnitOffset> units() const;
  /// Empty if the unit has none, or a damaged one. For the main thread.
  std::optional<LineTable> line_table(UnitOffset unit);
  /// The main thread's libdw handle. Valid once unit_at() has found a unit.
  Dwarf* handle();

 private:
  struct UnitRange {
    ElfRange range;
    /// The greatest end among this range and those that start before it.
    ElfAddress reach;
    UnitOffset unit = 0;
  };

  void index_units();
  UnitResolver& resolver(size_t worker);
  void warn_of_split_file(const std::string& name);

  const ElfFile& file_;
  Diagnostics& diagnostics_;
  DebugSections sections_;
  std::optional<DebugSections> shared_sections_;
  const ElfFile* prepared_ = nullptr;
  const ElfFile* shared_prepared_ = nullptr;
  std::once_flag loaded_;
  std::vector<UnitRange> ranges_;
  std::mutex opening_;
  std::vector<std::unique_ptr<UnitResolver>> resolvers_;
};

}  // namespace inlinegrind
