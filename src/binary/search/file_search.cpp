#include "binary/search/file_search.h"

#include <libdeflate.h>

#include <cstdlib>
#include <filesystem>

#include "base/io/input.h"
#include "base/text/text.h"
#include "binary/search/debuginfod.h"
#include "binary/search/file_identity.h"
#include "binary/search/running_system.h"
#include "binary/search/vdso32.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kSystemDebugRoot = "/usr/lib/debug";

std::string directory_of(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored)
      .parent_path();
}

std::unique_ptr<ElfFile> open_binary(const std::string& path, ModuleKind kind) {
  // Distributions compress kernel modules.
  return kind == ModuleKind::kKernelModule && contains(base_name(path), ".ko.")
             ? ElfFile::from_bytes(path, file_contents(path))
             : ElfFile::open(path);
}

std::string by_build_id(std::string_view root, const std::string& build_id, std::string_view name) {
  return fmt::format("{}/.build-id/{}/{}{}", root, build_id.substr(0, 2), build_id.substr(2), name);
}

std::vector<std::string> vmlinux_candidates(const std::string& release) {
  return {"/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
          "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
          "/lib/modules/" + release + "/build/vmlinux"};
}

}  // namespace

FileSearch::FileSearch(SearchPaths paths, Diagnostics& diagnostics)
    : paths_(std::move(paths)), roots_(paths_.debug_directories), diagnostics_(diagnostics) {
  if (!paths_.symfs.empty()) {
    roots_.push_back(paths_.symfs + std::string(kSystemDebugRoot));
    roots_.push_back(paths_.symfs + "/.debug");
    roots_.push_back(paths_.symfs);
  }
  roots_.emplace_back(kSystemDebugRoot);
  if (const char* cache = std::getenv("PERF_BUILDID_DIR")) roots_.emplace_back(cache);
  if (const char* home = std::getenv("HOME")) roots_.push_back(std::string(home) + "/.debug");
  roots_.insert(roots_.end(), paths_.input_directories.begin(), paths_.input_directories.end());
}

std::vector<std::string> FileSearch::jit_candidates(const Module& file) const {
  const std::string path = jit_path_of(file);
  const std::string name = fmt::format("/{}", base_name(path));
  std::vector<std::string> candidates;
  if (!paths_.symfs.empty()) candidates = {paths_.symfs + "/" + path, paths_.symfs + name};
  for (const auto* directories : {&paths_.debug_directories, &paths_.input_directories}) {
    for (const std::string& directory : *directories) candidates.push_back(directory + name);
  }
  candidates.push_back(path);
  return candidates;
}

std::vector<std::string> FileSearch::cache_entries(const std::string& build_id,
                                                   std::string_view name) const {
  std::vector<std::string> entries;
  if (build_id.size() <= 2 || contains(build_id, "/")) return entries;
  for (const std::string& root : roots_) entries.push_back(by_build_id(root, build_id, name));
  return entries;
}

std::vector<std::string> FileSearch::debug_candidates(const std::string& build_id) const {
  std::vector<std::string> candidates;
  for (const std::string_view name : {".debug", "/debug", "/elf"}) {
    for (std::string& entry : cache_entries(build_id, name)) candidates.push_back(std::move(entry));
  }
  for (std::string& path : loose_files(build_id)) candidates.push_back(std::move(path));
  return candidates;
}

std::vector<std::string> FileSearch::loose_files(const std::string& build_id) const {
  if (build_id.empty()) return {};
  const auto list = [&] {
    std::map<std::string, std::string> ids;
    for (const std::string& directory : paths_.debug_directories) {
      std::error_code error;
      for (std::filesystem::directory_iterator entry(directory, error), end; entry != end;
           entry.increment(error)) {
        if (std::string id = ElfFile::build_id_at(entry->path()); !id.empty())
          ids.emplace(entry->path(), std::move(id));
      }
    }
    return ids;
  };
  std::vector<std::string> found;
  for (const auto& [path, id] : loose_files_.get(list)) {
    if (same_build_id(id, build_id)) found.push_back(path);
  }
  return found;
}

std::string FileSearch::fetch(bool executable, const std::string& build_id) const {
  try {
    return fetch_from_debuginfod(executable ? Artifact::kExecutable : Artifact::kDebugFile,
                                 build_id);
  } catch (const Error& error) {
    diagnostics_.caution("{}", error.what());
    return {};
  }
}

std::vector<std::string> FileSearch::binary_candidates(const Module& module) const {
  const ModuleKind kind = module.kind;
  const bool checkable = !module.build_id.empty();
  const std::string_view path = module.path;
  std::string_view own_name = path;
  consume_prefix(own_name, kMemfdPrefix);
  const std::string name = fmt::format("/{}", base_name(own_name));

  std::vector<std::string> candidates;
  if (kind == ModuleKind::kKernel && !paths_.vmlinux.empty()) return {paths_.vmlinux};
  if (kind == ModuleKind::kKernel && checkable) {
    for (const std::string& known : vmlinux_candidates(module.kernel.release))
      candidates.push_back(paths_.symfs + known);
  }
  if (!path.starts_with('[')) {
    if (!paths_.symfs.empty()) {
      candidates.push_back(
          fmt::format("{}/{}", paths_.symfs, path.substr(path.starts_with('/') ? 1 : 0)));
      candidates.push_back(paths_.symfs + name);
    }
    for (std::string& copy : live_copies(module)) candidates.push_back(std::move(copy));
    // Under --symfs this machine's files are another system's, unless the build id says otherwise.
    if (checkable || (paths_.symfs.empty() && !module.deleted)) candidates.emplace_back(path);
    if (checkable || !module.deleted) {
      for (const std::string& directory : paths_.debug_directories)
        candidates.push_back(directory + name);
      for (const std::string& directory : paths_.input_directories) {
        // Without a build id, a file beside the input may well be a later build.
        if (checkable || !module.maps_segment) candidates.push_back(directory + name);
      }
    }
  }
  for (const std::string_view entry : {"/elf", "/vdso", ""}) {
    for (std::string& cached : cache_entries(module.build_id, entry))
      candidates.push_back(std::move(cached));
  }
  return candidates;
}

std::unique_ptr<ElfFile> FileSearch::find_binary(const Module& module,
                                                 Diagnostics& warnings) const {
  if (module.kind == ModuleKind::kVdso) {
    std::unique_ptr<ElfFile> vdso = running_vdso();
    const bool same =
        vdso && (module.build_id.empty() ? module.path == "[vdso]" && is_running(module.kernel)
                                         : same_build_id(vdso->build_id(), module.build_id));
    if (same) return vdso;
    vdso = module.path == "[vdso32]" && is_running(module.kernel) ? running_vdso32() : nullptr;
    if (vdso && (module.build_id.empty() || same_build_id(vdso->build_id(), module.build_id)))
      return vdso;
  }
  std::string mismatched;
  std::string mismatch;
  const auto verified = [&](const std::string& path) -> std::unique_ptr<ElfFile> {
    std::unique_ptr<ElfFile> file = open_binary(path, module.kind);
    if (!file) return nullptr;
    std::error_code ignored;
    const bool in_place =
        paths_.symfs.empty() && std::filesystem::equivalent(path, module.path, ignored);
    const std::string difference = difference_from_recorded(*file, module, in_place);
    if (difference.empty()) return file;
    if (mismatch.empty()) {
      mismatched = path;
      mismatch = difference;
    }
    return nullptr;
  };
  for (const std::string& candidate : binary_candidates(module)) {
    if (auto file = verified(candidate)) return file;
  }
  for (const std::string& candidate : loose_files(module.build_id)) {
    if (auto file = verified(candidate); file && file->has_code()) return file;
  }
  if (auto file = verified(fetch(true, module.build_id))) return file;
  for (const std::string& candidate : debug_candidates(module.build_id)) {
    if (auto file = verified(candidate)) return file;
  }
  if (auto file = verified(fetch(false, module.build_id))) return file;
  if (!mismatch.empty())
    warnings.warn("{} does not match the recording and is not used: {}", mismatched, mismatch);
  return nullptr;
}

// Two kinds of file are not copied. Package managers replace system files rather than rewrite them.
// And libdw looks for split DWARF beside the file that it was given, so a file that uses it (the
// sign is a .dwp file or a table of public names) must stay where it is.
std::unique_ptr<ElfFile> FileSearch::safe_from_rewrites(std::unique_ptr<ElfFile> file) const {
  constexpr size_t kMostCopiedBytes = size_t{256} << 20;
  std::error_code ignored;
  if (!file || !expects_rewrites_ || file->path().starts_with("/usr/lib") ||
      file->path().starts_with("/usr/bin/") || file->section(".debug_gnu_pubnames") != nullptr ||
      std::filesystem::exists(file->path() + ".dwp", ignored) ||
      copied_bytes_ + file->image().size() > kMostCopiedBytes) {
    return file;
  }
  copied_bytes_ += file->image().size();
  std::unique_ptr<ElfFile> copy = file->copy();
  return copy ? std::move(copy) : std::move(file);
}

std::unique_ptr<ElfFile> FileSearch::find_debug_file(const ElfFile& binary,
                                                     const Module& module) const {
  std::vector<std::string> candidates = debug_candidates(binary.build_id());
  const std::string_view link = binary.section_bytes(".gnu_debuglink");
  const std::string linked_name(ByteCursor(link).c_string());
  const std::string recorded_directory = std::filesystem::path(module.path).parent_path();
  if (!linked_name.empty()) {
    const std::string directory = directory_of(binary.path());
    for (const std::string& place : {directory, directory + "/.debug", recorded_directory}) {
      candidates.push_back(fmt::format("{}/{}", place, linked_name));
    }
    for (const std::string& root : roots_) {
      candidates.push_back(fmt::format("{}{}/{}", root, recorded_directory, linked_name));
      candidates.push_back(fmt::format("{}/{}", root, linked_name));
    }
  }
  if (const std::string root = live_root(module); !root.empty()) {
    if (binary.build_id().size() > 2) {
      candidates.push_back(
          by_build_id(root + std::string(kSystemDebugRoot), binary.build_id(), ".debug"));
    }
    for (const std::string_view below : {"", "/.debug"})
      candidates.push_back(fmt::format("{}{}{}/{}", root, recorded_directory, below, linked_name));
  }
  for (const std::string& root : roots_) {
    for (const std::string_view suffix : {".debug", ""}) {
      candidates.push_back(fmt::format("{}/{}{}", root, module.path, suffix));
      candidates.push_back(fmt::format("{}/{}{}", root, base_name(module.path), suffix));
    }
  }

  const auto belongs = [&](const ElfFile& file) {
    if (!binary.build_id().empty()) return file.build_id() == binary.build_id();
    return link.size() > 4 && libdeflate_crc32(0, file.image().data(), file.image().size()) ==
                                  binary.cursor(link.substr(link.size() - 4)).u32();
  };
  std::unique_ptr<ElfFile> symbols_only;
  std::string stale;
  for (size_t index = 0; index <= candidates.size(); ++index) {
    std::unique_ptr<ElfFile> file = ElfFile::open(
        index < candidates.size() ? candidates[index] : fetch(false, binary.build_id()));
    if (!file) continue;
    if (!belongs(*file)) {
      if (stale.empty() && base_name(file->path()) == linked_name) stale = file->path();
    } else if (file->has_dwarf()) {
      return file;
    } else if (!symbols_only && !file->section_bytes(".symtab").empty()) {
      symbols_only = std::move(file);
    }
  }
  if (!stale.empty())
    diagnostics_.warn("{} does not match {} and is not used", stale, binary.path());
  return symbols_only;
}

std::unique_ptr<ElfFile> FileSearch::find_shared_debug_file(const ElfFile& debug) const {
  // Two links exist: GNU's, a path and a build id, and DWARF 5's, with a checksum that both files
  // hold.
  const auto read_link = [](const ElfFile& file) {
    ByteCursor link(file.section_bytes(".gnu_debugaltlink"));
    const bool standard = link.empty() && !file.section_bytes(".debug_sup").empty();
    if (standard) {
      link = ByteCursor(file.section_bytes(".debug_sup"));
      link.skip(3);  // version, and whether this is the supplement
    }
    const std::string path(link.c_string());
    return std::pair(path, build_id_text(standard ? link.bytes(link.uleb()) : link.rest()));
  };
  const auto [path, id] = read_link(debug);
  if (path.empty()) return nullptr;

  std::vector<std::string> candidates = debug_candidates(id);
  candidates.push_back(std::filesystem::path(directory_of(debug.path())) / path);
  candidates.push_back(fmt::format("{}/{}", paths_.symfs, path));
  std::string_view below_root = path;
  consume_prefix(below_root, kSystemDebugRoot);
  for (const std::string& root : roots_) {
    candidates.push_back(fmt::format("{}/{}", root, below_root));
    candidates.push_back(fmt::format("{}/{}", root, base_name(path)));
  }
  for (size_t index = 0; index <= candidates.size(); ++index) {
    std::unique_ptr<ElfFile> file =
        ElfFile::open(index < candidates.size() ? candidates[index] : fetch(false, id));
    if (file && (file->build_id() == id || read_link(*file) == std::pair(std::string(), id)))
      return file;
  }
  throw Error("the dwz file {} is missing or does not match", path);
}

}  // namespace inlinegrind
