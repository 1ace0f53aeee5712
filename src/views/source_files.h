// Reads source files for the views, and decides whether their text may be shown.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "binary/binary_store.h"
#include "passes/renaming.h"

namespace inlinegrind {

/// The lines of a text file. They are read when asked for, so its size costs little memory.
class SourceText {
 public:
  /// Has no lines.
  SourceText() = default;
  /// Reads the file once. It has no lines if it is unreadable, or is not text.
  explicit SourceText(std::string path);

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t line_count() const { return line_count_; }
  /// The 16 bytes of the file's MD5 sum.
  const std::string& checksum() const { return checksum_; }

  /// The lines from `first` to `last`, which count from 1, as far as the file has them. They are
  /// cut to a length that can be shown, have their tabs expanded, and are safe for a terminal.
  std::vector<std::string> lines(uint64_t first, uint64_t last) const;

 private:
  /// Where a line starts.
  struct Mark {
    uint64_t line = 1;
    uint64_t offset = 0;
  };

  std::string path_;
  uint64_t bytes_ = 0;
  uint64_t line_count_ = 0;
  std::string checksum_;
  /// At most one for each block that was read.
  std::vector<Mark> marks_;
};

/// Why a file's text is not shown.
enum class Withheld : uint8_t { kNo, kMissing, kNotSource, kForeign, kChanged };

struct SourceFile {
  /// Has no lines if it is withheld.
  SourceText text;
  Withheld withheld = Withheld::kNo;
  /// Why it is withheld, such as "it is newer than the recording".
  std::string reason;
};

/// Applies the rule for which text may be shown beside costs. source_files.cpp states that rule.
class SourceFiles {
 public:
  /// `own_directories` are those of --mine.
  SourceFiles(const Profile& profile, BinaryStore& binaries, const NamePolicy& names,
              std::span<const std::string> own_directories);

  /// `path` is spelled as in the profile. If the file has no costs, `module` says where its code
  /// is.
  const SourceFile& open(const std::string& path, ModuleId module = {});

  /// Tells the user which of the opened files exist but are withheld.
  void report(Diagnostics& diagnostics) const;
  /// A summary that covers all these files: "/src/a.c, 2 files under /usr/include".
  std::string origins_of(std::span<const std::string> resolved_paths) const;

 private:
  /// What one module's debug information says about a file.
  struct Evidence {
    bool is_named = false;
    std::set<std::string_view> checksums;
  };
  /// Where a file has costs.
  struct Use {
    std::set<ModuleId> modules;
    uint32_t last_line = 0;
  };
  struct Code {
    /// Those that have costs.
    std::vector<LocationId> locations;
    std::optional<std::vector<LineTable>> line_tables;
  };

  void add_use(LocationId id);
  SourceFile judge(const std::string& path, const Use& use);
  std::vector<ElfAddress> addresses_in(ModuleId module, Binary& binary);
  std::vector<LineTable>& line_tables_of(ModuleId module, Binary& binary);
  Evidence evidence_in(ModuleId module, const std::string& path);
  std::string sign_of_change(const SourceText& text, ModuleId id, const Evidence& evidence) const;

  const Profile& profile_;
  BinaryStore& binaries_;
  const NamePolicy& names_;
  /// The working directory and those that the user gave, resolved, each with a last slash.
  std::vector<std::string> directories_;
  std::map<std::string_view, Use> uses_;
  std::map<ModuleId, Code> code_;
  std::map<std::string, SourceFile> files_;
};

}  // namespace inlinegrind
