#include "passes/filters/library_places.h"

#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

// Each list is separated by blanks.
constexpr std::string_view kLibraryRoots =
    "/usr/include/ /usr/lib /usr/share/ /usr/src/debug/ /usr/src/rustc /usr/local/include/ "
    "/usr/local/lib /usr/local/go/ /usr/local/cuda /lib/ /lib32/ /lib64/ /system/ /apex/ "
    "/opt/rh/ /opt/intel/ /opt/rocm /nix/store/ /gnu/store/ /rustc/ /rust/deps/ /cargo/registry/ "
    "node: $GOROOT/ <";
constexpr std::string_view kLibraryDirectories =
    "/include/c++/ /lib/gcc/ /lib/clang/ /libstdc++-v3/ /libgcc/ /libgomp/ /libgfortran/ /sysdeps/ "
    "/sysroot/ library/core/src/ library/alloc/src/ library/std/src/ library/stdarch/ "
    ".cargo/registry/ cargo/git/checkouts/ /.rustup/ /pkg/mod/ /.conan/ /.conan2/ "
    "/vcpkg/installed/ /vcpkg_installed/ /spack/opt/ /node_modules/ /site-packages/ "
    "/dist-packages/ /include/boost/ /Eigen/src/ /lib/jvm/";
constexpr std::string_view kProgramRoots = "/usr/bin/ /usr/sbin/ /usr/local/bin/ /bin/ /sbin/";
constexpr std::string_view kBundleNames =
    "third_party third-party thirdparty 3rdparty vendor external extern _deps subprojects";
constexpr std::string_view kLibraryPrefixes =
    "std:: core:: alloc:: hashbrown:: boost:: Eigen:: absl:: fmt:: tbb:: __ _dl_ _IO_ _int_ "
    "_Unwind_ _GLOBAL_ pthread_ GOMP_ gomp_ runtime. java. java/ Ljava/ jdk. jdk/ Ljdk/";
constexpr std::string_view kLibraryFunctions =
    "_start _init _fini start_thread clone clone3 malloc calloc realloc free cfree memcpy memmove "
    "memset memcmp memchr strlen strcmp [unknown]";

}  // namespace

bool is_installed_library(std::string_view path) {
  return starts_with_any(path, kLibraryRoots) ||
         any_word(kLibraryDirectories, [&](std::string_view part) { return contains(path, part); });
}

bool is_installed_program(std::string_view path) { return starts_with_any(path, kProgramRoots); }

std::string_view bundled_directory(std::string_view path) {
  std::string_view found;
  for (std::string_view rest = path; contains(rest, "/");) {
    if (is_one_of(take_until(rest, '/'), kBundleNames))
      found = path.substr(0, path.size() - rest.size());
  }
  return found;
}

bool is_library_name(std::string_view name) {
  if (name.ends_with("@plt") || name.ends_with("_[k]") || name.starts_with("operator new") ||
      name.starts_with("operator delete") || (name.starts_with('[') && contains(name, ".so"))) {
    return true;
  }
  name = without_signature(name);
  // Rust's "<Type as Trait>::method" belongs with its type.
  while (consume_prefix(name, "<") || consume_prefix(name, "&mut ") || consume_prefix(name, "&")) {
  }
  return starts_with_any(name, kLibraryPrefixes) || is_one_of(name, kLibraryFunctions);
}

}  // namespace inlinegrind
