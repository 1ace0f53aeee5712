#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "binary/binary_store.h"
#include "passes/renaming.h"
#include "views/source_text.h"

namespace inlinegrind {

/// Why a file's text is not shown.
enum class Withheld : uint8_t { kNo, kMissing, kNotSource, kForeign, kChanged };

struct SourceFile {
  /// Has no lines if it is withheld.
  SourceText text;
  Withheld withheld = Withheld::kNo;
  /// Why it is, as in "it is newer than the recording".
  std::string reason;
};

/// The one rule for which text may stand beside costs. source_files.cpp states it.
class SourceFiles {
 public:
  /// `own_directories` are those of --mine.
  SourceFiles(const Profile& profile, BinaryStore& binaries, const NamePolicy& names,
              std::span<const std::string> own_directories);

  /// `path` is spelled as in the profile. `module` has code from it, which may have no cost.
  const SourceFile& open(const std::string& path, ModuleId module = {});

  /// Tells of the files that were opened and are there, but are withheld.
  void report(Diagnostics& diagnostics) const;
  /// Where these files lie, none left out: "/src/a.c, 2 files under /usr/include".
  std::string origins_of(std::span<const std::string> resolved_paths) const;

 private:
  /// What one module tells of a file.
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

  void add_use(LocationId location);
  SourceFile judge(const std::string& path, const Use& use);
  std::vector<ElfAddress> addresses_in(ModuleId module, Binary& binary);
  std::vector<LineTable>& line_tables_of(ModuleId module, Binary& binary);
  Evidence evidence_in(ModuleId module, const std::string& path);
  std::string sign_of_change(const SourceText& text, ModuleId module,
                             const Evidence& evidence) const;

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
