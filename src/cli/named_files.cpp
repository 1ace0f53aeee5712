#include "cli/named_files.h"

#include <unistd.h>

#include <algorithm>

namespace inlinegrind {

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

}  // namespace inlinegrind
