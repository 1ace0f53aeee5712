#include "cli/run/file_checks.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <variant>

#include "base/io/read_files.h"
#include "record/program.h"
#include "record/recorded_files.h"

namespace inlinegrind {
namespace {

[[noreturn]] void refuse(const std::string& output) {
  throw UsageError(fmt::format("{} would overwrite an input",
                               output == "-" ? "standard output" : "the output " + output));
}

std::optional<FileKey> key_of_output(const std::string& path) {
  return is_standard_output(path) ? FileKey::of(STDOUT_FILENO) : FileKey::of(path);
}

std::set<FileKey> named_inputs(const Settings& settings) {
  std::vector<std::string> paths = settings.inputs;
  paths.insert(paths.end(), settings.bases.begin(), settings.bases.end());
  paths.insert(paths.end(), {settings.search.kallsyms, settings.search.vmlinux});
  if (settings.recording && !settings.recording->attaches()) {
    const std::vector<std::string>& command = settings.recording->command;
    paths.push_back(find_program(command.front()));
    std::copy_if(command.begin() + 1, command.end(), std::back_inserter(paths),
                 [](const std::string& word) { return word != "-"; });
  }
  std::set<FileKey> keys;
  for (const std::string& path : paths) {
    if (const auto key = path == "-" ? FileKey::of(STDIN_FILENO) : FileKey::of(path))
      keys.insert(*key);
  }
  return keys;
}

}  // namespace

void check_named_files(const Settings& settings) {
  const SearchPaths& search = settings.search;
  std::vector<std::string> paths = search.debug_directories;
  paths.insert(paths.end(), {search.symfs, search.kallsyms, search.vmlinux});
  std::ranges::remove_copy(settings.bases, std::back_inserter(paths), "-");
  for (const std::string& path : paths) {
    if (!path.empty() && ::access(path.c_str(), R_OK) != 0)
      throw Error("{}: cannot open: {}", path, errno_text());
  }

  if (!search.vmlinux.empty() && !ElfFile::open(search.vmlinux))
    throw Error("{}: --vmlinux takes an uncompressed ELF kernel image", search.vmlinux);
}

void check_for_overwriting(const Settings& settings) {
  std::vector<std::string> paths;
  paths.reserve(settings.outputs.size());
  for (const OutputRequest& output : settings.outputs) paths.push_back(output.path);
  if (settings.recording) {
    for (const std::string& keep : kept_paths(*settings.recording))
      paths.insert(paths.end(), {keep, backup_of(keep)});
  }

  const std::set<FileKey> inputs = named_inputs(settings);
  std::set<std::variant<FileKey, std::filesystem::path>> targets;
  for (const std::string& path : paths) {
    const std::optional<FileKey> key = key_of_output(path);
    if (key && inputs.contains(*key)) refuse(path);
    std::error_code ignored;
    const auto full_path = [&] {
      return is_standard_output(path)
                 ? std::filesystem::path(path)
                 : weakly_canonical(absolute(link_target(path), ignored), ignored);
    };
    const bool is_new = key ? targets.insert(*key).second : targets.insert(full_path()).second;
    if (!is_new && path != "/dev/null")
      throw UsageError(fmt::format("the output {} is given twice", path));
  }
}

void check_not_read(const std::string& output) {
  if (const std::optional<FileKey> key = FileKey::of(output);
      key && !is_standard_output(output) && was_read(*key)) {
    refuse(output);
  }
}

}  // namespace inlinegrind
