#include "record/recorded_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/io/output.h"
#include "base/text/wording.h"
#include "binary/elf/elf_file.h"

namespace inlinegrind {
namespace {

namespace fs = std::filesystem;

/// `perf record --threads` makes a directory, with the header in "data".
bool is_written(const fs::path& path) {
  std::error_code error;
  return fs::file_size(fs::is_directory(path, error) ? path / "data" : path, error) > 0 && !error;
}

}  // namespace

std::vector<std::string> kept_paths(const RecordRequest& request) {
  std::vector<std::string> paths;
  for (size_t run = 1; run <= request.runs && !request.keep.empty(); ++run)
    paths.push_back(request.runs == 1 ? request.keep : fmt::format("{}.{}", request.keep, run));
  return paths;
}

RecordedFiles::RecordedFiles(const RecordRequest& request) : keep_(kept_paths(request)) {
  std::error_code ignored;
  for (const std::string& keep : keep_) {
    if (fs::exists(keep, ignored) && !fs::is_regular_file(keep, ignored))
      throw Error("{}: --keep replaces only a regular file", keep);
  }
  // Beside the kept file, so that moving it there takes neither time nor space.
  const fs::path parent = keep_.empty() ? fs::path(TemporaryFile::default_directory())
                                        : fs::path(request.keep).parent_path();
  std::string pattern = parent / "inlinegrind-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw Error("cannot create a recording in {}: {}", parent.empty() ? "." : parent.c_str(),
                errno_text());
  }
  directory_ = pattern;
}

RecordedFiles::~RecordedFiles() {
  if (termination_hook_) write_raw(kept_message_.c_str());
  std::error_code ignored;
  fs::remove(directory_, ignored);  // Only if it is empty.
}

std::string RecordedFiles::path_for_run() const {
  return directory_ / fmt::format("run{}.data", run_ + 1);
}

FileDescriptor RecordedFiles::create_for_run() const {
  // Stacks hold the program's data.
  FileDescriptor file(::open(path_for_run().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw Error("cannot create {}: {}", path_for_run(), errno_text());
  return file;
}

std::vector<std::string> RecordedFiles::files_of_run() const {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory_)) {
    if (entry.path().native().starts_with(path_for_run())) files.push_back(entry.path());
  }
  // perf's --switch-output adds the time to each name.
  std::ranges::sort(files);
  return files;
}

void RecordedFiles::drop_run() const {
  for (const std::string& file : files_of_run()) fs::remove_all(file);
}

void RecordedFiles::update_kept_message() {
  termination_hook_.reset();
  kept_message_ = fmt::format("inlinegrind: the recording is kept as {}\n",
                              printable(fmt::to_string(fmt::join(files_, " "))));
  termination_hook_.emplace([this] { write_raw(kept_message_.c_str()); });
}

std::vector<std::string> RecordedFiles::collect_run() {
  std::vector<std::string> files = files_of_run();
  std::erase_if(
      files, [](const std::string& file) { return !is_written(file) && fs::remove_all(file) > 0; });
  if (files.empty()) return files;
  const size_t first = files_.size();
  files_.insert(files_.end(), files.begin(), files.end());
  update_kept_message();
  for (size_t index = 0; index < files.size() && !keep_.empty(); ++index) {
    const std::string kept = keep_[run_] + files[index].substr(path_for_run().size());
    if (fs::exists(kept)) fs::rename(kept, backup_of(kept));
    fs::rename(files[index], kept);
    files_[first + index] = files[index] = kept;
  }
  update_kept_message();
  if (++run_ == keep_.size()) fs::remove(directory_);
  return files;
}

void RecordedFiles::discard() {
  termination_hook_.reset();
  std::error_code ignored;
  fs::remove_all(directory_, ignored);
}

void cache_binaries(const Profile& profile, bool all) {
  const char* home = std::getenv("HOME");
  if (home == nullptr) return;
  IdVector<ModuleId, uint8_t> has_samples(profile.modules().size());
  for (const Location& location : profile.locations) has_samples[location.module] = 1;
  for (const ModuleId id : profile.modules().ids()) {
    const Module& module = profile.modules()[id];
    const std::string& build_id = module.build_id;
    if (module.kind != ModuleKind::kUser || build_id.size() <= 2 ||
        (!all && has_samples[id] == 0) || !module.path.starts_with('/') ||
        ElfFile::build_id_at(module.path) != build_id)
      continue;
    const fs::path root = fs::path(home) / ".debug";
    const fs::path entry = fs::path(module.path).lexically_normal().relative_path() / build_id;
    const fs::path link = root / ".build-id" / build_id.substr(0, 2) / build_id.substr(2);
    std::error_code error;
    if (fs::exists(link, error)) continue;
    fs::create_directories(root / entry, error);
    fs::create_directories(link.parent_path(), error);
    fs::create_hard_link(module.path, root / entry / "elf", error);
    if (error) fs::copy_file(module.path, root / entry / "elf", error);
    if (!error) fs::create_directory_symlink("../.." / entry, link, error);
  }
}

}  // namespace inlinegrind
