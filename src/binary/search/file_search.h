// Where binaries, debug files and the files of JIT compilers are looked for, and in which order.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/process/worker_pool.h"
#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

struct SearchPaths {
  /// Stands for the root of the machine that recorded.
  std::string symfs;
  std::vector<std::string> debug_directories;
  /// Where the inputs are. Binaries copied along with a recording are found there.
  std::vector<std::string> input_directories;
  std::string kallsyms;
  std::string vmlinux;
};

/// Begins the path of a file that lives in memory only.
constexpr std::string_view kMemfdPrefix = "/memfd:";

/// Finds binaries and their debug files, and never one that differs from what was asked for.
/// Thread-safe.
class FileSearch {
 public:
  FileSearch(SearchPaths paths, Diagnostics& diagnostics);

  const SearchPaths& paths() const { return paths_; }

  /// The result is a debug-only file if there is nothing better. If only a different build is
  /// found, it is null and a warning goes to `warnings`.
  std::unique_ptr<ElfFile> find_binary(const Module& module, Diagnostics& warnings) const;
  std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const Module& module) const;
  /// The dwz file that `debug` refers to. Throws Error if it refers to one that is not found.
  std::unique_ptr<ElfFile> find_shared_debug_file(const ElfFile& debug) const;
  /// Where perf's cache or an unpacked archive would hold `name` for a build id.
  std::vector<std::string> cache_entries(const std::string& build_id, std::string_view name) const;
  /// Where a jitdump or a perf map may be, the likeliest first.
  std::vector<std::string> jit_candidates(const Module& file) const;

  /// From now on, safe_from_rewrites() makes copies. Call it before any other thread searches.
  void expect_rewrites() { expects_rewrites_ = true; }
  /// The file, or a copy in memory of one that may be rewritten in place while it is in use.
  std::unique_ptr<ElfFile> safe_from_rewrites(std::unique_ptr<ElfFile> file) const;

 private:
  std::vector<std::string> binary_candidates(const Module& module) const;
  std::vector<std::string> debug_candidates(const std::string& build_id) const;
  /// The files with this build id that lie directly in a debug directory, whatever their names.
  std::vector<std::string> loose_files(const std::string& build_id) const;
  std::string fetch(bool executable, const std::string& build_id) const;

  SearchPaths paths_;
  /// Directories that may hold a .build-id tree, or debug files by path.
  std::vector<std::string> roots_;
  Diagnostics& diagnostics_;
  /// Paths and their build ids.
  mutable Lazy<std::map<std::string, std::string>> loose_files_;
  bool expects_rewrites_ = false;
  mutable std::atomic<size_t> copied_bytes_ = 0;
};

}  // namespace inlinegrind
