#include "record/recorded_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/io/output.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFileName = "perf.data";

/// `perf record --threads` makes a directory, with the header in "data".
bool is_written(const fs::path& path) {
  std::error_code error;
  return fs::file_size(fs::is_directory(path, error) ? path / "data" : path, error) > 0 && !error;
}

}  // namespace

RecordedFiles::RecordedFiles(std::string keep) : keep_(std::move(keep)) {
  std::error_code ignored;
  if (fs::exists(keep_, ignored) && !fs::is_regular_file(keep_, ignored))
    throw Error("{}: --keep replaces only a regular file", keep_);
  // Beside the kept file, so that moving it there takes neither time nor space.
  const fs::path parent =
      keep_.empty() ? fs::path(TemporaryFile::default_directory()) : fs::path(keep_).parent_path();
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

std::string RecordedFiles::path_for_perf() const { return directory_ / kFileName; }

void RecordedFiles::update_kept_message() {
  termination_hook_.reset();
  kept_message_ = fmt::format("inlinegrind: the recording is kept as {}\n",
                              printable(fmt::to_string(fmt::join(files_, " "))));
  termination_hook_.emplace([this] { write_raw(kept_message_.c_str()); });
}

void RecordedFiles::collect() {
  for (const fs::directory_entry& entry : fs::directory_iterator(directory_)) {
    if (is_written(entry.path())) {
      files_.push_back(entry.path());
    } else {
      fs::remove_all(entry.path());
    }
  }
  if (files_.empty()) return;
  // --switch-output adds the time to each name.
  std::ranges::sort(files_);
  update_kept_message();
  if (keep_.empty()) return;
  for (std::string& file : files_) {
    const std::string kept = keep_ + file.substr(path_for_perf().size());
    if (fs::exists(kept)) fs::rename(kept, backup_of(kept));
    fs::rename(file, kept);
    file = kept;
  }
  update_kept_message();
  fs::remove(directory_);
}

void RecordedFiles::discard() {
  termination_hook_.reset();
  std::error_code ignored;
  fs::remove_all(directory_, ignored);
}

}  // namespace inlinegrind
