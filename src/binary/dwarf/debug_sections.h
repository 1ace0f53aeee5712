// Hands libdw a file whose debug sections are already decompressed and relocated.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>

#include "base/process/worker_pool.h"
#include "binary/elf/elf_file.h"

namespace inlinegrind {

/// The debug sections of a file that one purpose needs, inflated. libdw would inflate all sections,
/// one after another, with zlib, and before 0.189 cannot inflate zstd at all.
class DebugSections {
 public:
  enum class Purpose : uint8_t { kResolving, kUnwinding };

  /// Opens `file` a second time, because the copy's section headers get changed.
  explicit DebugSections(const ElfFile& file, Purpose purpose = Purpose::kResolving);
  DebugSections(const DebugSections&) = delete;
  DebugSections& operator=(const DebugSections&) = delete;
  ~DebugSections();

  /// Offers each section's inflating to the pool. This must outlive that work.
  void inflate_ahead(WorkerPool& pool);

  /// The file as libdw should see it: the needed sections inflated and relocated, and the others
  /// hidden. Throws Error if one is damaged. Not thread-safe.
  const ElfFile& prepared();

  /// The bytes of ".debug_NAME", once libdw has opened prepared().
  std::string_view bytes(std::string_view name) const;

 private:
  struct Inflated;
  struct Packed {
    explicit Packed(const ElfSection& packed) : section(packed) {}
    const ElfSection& section;
    Lazy<std::shared_ptr<Inflated>> inflated;
  };

  bool is_needed(std::string_view name) const;
  const Inflated* inflate(Packed& packed) const;
  void substitute(const ElfSection& section, void* bytes, size_t size);

  Purpose purpose_;
  std::unique_ptr<ElfFile> file_;
  std::deque<Packed> packed_;
  std::deque<std::string> relocated_;
};

}  // namespace inlinegrind
