// Library code is recognized by its path, and the rest is the user's. A module is a library if it
// is installed as one. In any other module, a function is a library's if its source file is
// installed as one, is in a directory such as third_party, or is in an include directory far from
// the project's other sources. In a module with own sources, functions without a file are start-up
// code or static libraries. Any other module lacks debug information, so only names can decide.
#include "passes/filters/own_code.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "model/stack_walk.h"
#include "names/names.h"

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

/// How the names of the standard libraries' source files begin.
constexpr std::string_view kStandardSources =
    "stl_ basic_string. basic_ios. vector.tcc deque.tcc list.tcc hashtable. hashtable_policy. "
    "unordered_map. unordered_set. shared_ptr. shared_ptr_base. unique_ptr. std_function. "
    "std_thread. invoke.h alloc_traits. allocated_ptr. new_allocator. libc-start. libc_start_ "
    "pthread_create. dl- allocatestack. strdup. strndup. filedoalloc. genops. fileops. iofopen.";

/// The top directories of Go's standard library.
constexpr std::string_view kGoPackages =
    "archive bufio bytes cmp compress container context crypto database debug embed encoding "
    "errors expvar flag fmt go hash html image index internal io iter log maps math mime net os "
    "path plugin reflect regexp runtime slices sort strconv strings sync syscall testing text time "
    "unicode unique vendor weak";

using Paths = std::set<std::string_view>;

/// The directory, with its final slash.
std::string_view directory_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

std::string_view common_directory(std::string_view left, std::string_view right) {
  return directory_of({left.begin(), std::ranges::mismatch(left, right).in1});
}

/// Whether a directory is narrow enough to be one project's: not /opt/, nor a home.
bool could_be_project(std::string_view directory) {
  const bool is_in_homes = directory.starts_with("/home/") || directory.starts_with("/Users/");
  return std::ranges::count(directory, '/') > (is_in_homes ? 3 : 2);
}

/// Keeps those of `files` that are the project's. Installed libraries have been removed before.
Paths project_files(Paths files) {
  // A project may itself lie under a directory with a bundle's name.
  const bool any_unbundled =
      std::ranges::any_of(files, [](auto file) { return bundled_directory(file).empty(); });
  if (any_unbundled)
    std::erase_if(files, [](auto file) { return !bundled_directory(file).empty(); });

  constexpr std::string_view kInclude = "/include/";
  Paths homes;
  for (const std::string_view file : files) {
    if (file.starts_with('/') && !contains(file, kInclude)) homes.insert(directory_of(file));
  }
  std::erase_if(files, [&](std::string_view file) {
    if (homes.empty() || !file.starts_with('/') || !contains(file, kInclude)) return false;
    const std::string_view prefix = file.substr(0, file.find(kInclude) + 1);
    return std::ranges::none_of(homes, [&](std::string_view home) {
      return home.starts_with(prefix) || could_be_project(common_directory(home, prefix));
    });
  });
  return files;
}

std::string listed(const Paths& names) {
  constexpr size_t kMostListed = 3;
  std::vector<std::string_view> first(names.begin(), names.end());
  first.resize(std::min(first.size(), kMostListed));
  return fmt::format(
      "{}{}", fmt::join(first, ", "),
      names.size() > first.size() ? fmt::format(" and {} more", names.size() - first.size()) : "");
}

class OwnCodeFinder {
 public:
  explicit OwnCodeFinder(const Profile& profile)
      : profile_(profile), files_(source_files_of_functions(profile)) {}

  OwnCode by_directories(std::span<const std::string> directories, const NamePolicy& names) const {
    namespace fs = std::filesystem;
    std::set<std::string> prefixes;
    for (const fs::path directory : directories) {
      std::error_code ignored;
      for (const fs::path& spelling :
           {directory, fs::path(names.path(directory.native())), fs::absolute(directory, ignored),
            fs::weakly_canonical(directory, ignored)}) {
        if (!spelling.empty()) prefixes.insert((spelling / "").lexically_normal());
      }
    }
    const auto is_under_one = [&](const fs::path& path) {
      const std::string normal = path.lexically_normal();
      return !path.empty() && std::ranges::any_of(prefixes, [&](const std::string& prefix) {
        return prefix == "." ? path.is_relative() && !normal.starts_with("../")
                             : normal.starts_with(prefix);
      });
    };
    // A source map's relative target is relative to the working directory; a recorded path is not.
    const auto mapped = [&](std::string_view path) {
      const fs::path result = names.path(path);
      const bool is_target = std::ranges::any_of(names.source_map, [&](const SourceMapping& one) {
        return result.native().starts_with((fs::path(one.to) / "").native());
      });
      std::error_code ignored;
      return is_target ? fs::absolute(result, ignored) : result;
    };
    OwnCode own;
    const std::set<ModuleId> described = described_modules();
    for (const FunctionId id : files_.ids()) {
      const bool goes_by_module = !has_file(id) && !described.contains(module_of(id));
      const std::string_view path =
          goes_by_module ? profile_.modules()[module_of(id)].path : file_of(id);
      own.functions.push(is_code(id) && (is_under_one(path) || is_under_one(mapped(path))));
      if (own.functions[id] && own.description.empty())
        own.description = fmt::format("what lies under {}", fmt::join(directories, ", "));
    }
    return own;
  }

  /// Of the installed programs, only the one at `taken_program` may be own.
  OwnCode by_paths(std::string_view taken_program) const {
    IdVector<ModuleId, bool> may_be_own;
    for (const Module& module : profile_.modules()) {
      may_be_own.push(!is_kernel(module.kind) && module.kind != ModuleKind::kVdso &&
                      !is_installed_library(module.path) &&
                      (module.path == taken_program || !is_installed_program(module.path)));
    }
    Paths files;
    for (const FunctionId id : files_.ids()) {
      if (may_be_own[module_of(id)] && has_file(id)) files.insert(file_of(id));
    }
    std::erase_if(files, is_installed_library);
    if (const std::optional<std::string_view> root = go_root()) {
      std::erase_if(files, [&](std::string_view file) {
        return file.ends_with("<autogenerated>") ||
               (consume_prefix(file, *root) && is_one_of(take_until(file, '/'), kGoPackages));
      });
    }
    files = project_files(std::move(files));

    std::set<ModuleId> described;
    for (const FunctionId id : files_.ids()) {
      if (may_be_own[module_of(id)] && files.contains(file_of(id))) described.insert(module_of(id));
    }
    OwnCode own;
    // The description is shown in the HTML page, so it must not name what a filter has taken out.
    const IdVector<FunctionId, bool> sampled = sampled_functions();
    Paths by_file;
    Paths by_name;
    for (const FunctionId id : files_.ids()) {
      const ModuleId module = module_of(id);
      const bool is_guessed = !has_file(id) && !described.contains(module) &&
                              (module != kUnknownModule || described.empty()) &&
                              !is_library_name(profile_.name_of(id));
      own.functions.push(is_code(id) && may_be_own[module] && !is_unplaced_library(id) &&
                         (is_guessed || files.contains(file_of(id))));
      if (!own.functions[id] || !sampled[id]) continue;
      if (is_guessed) {
        by_name.insert(base_name(profile_.modules()[module].path));
      } else {
        by_file.insert(file_of(id));
      }
    }
    own.description = describe(by_file, by_name);
    return own;
  }

  /// The installed program whose threads have most of the cost, such as an interpreter. Empty if
  /// there is none, as in a build, where the assembler and the linker are but helpers.
  std::string_view leading_program() const {
    constexpr double kLeastShare = 2.0 / 3;
    IdVector<ModuleId, bool> is_program;
    for (const Module& module : profile_.modules())
      is_program.push(is_installed_program(module.path));
    if (std::ranges::none_of(is_program, std::identity())) return {};
    // A stack's outermost frame in such a program. Callers have lower ids.
    IdVector<StackId, ModuleId> program_of;
    for (const StackId id : profile_.stacks.ids()) {
      const auto [caller, location] = profile_.stacks[id];
      const ModuleId own = profile_.locations[location].module;
      program_of.push(caller && program_of[caller] ? program_of[caller]
                                                   : (is_program[own] ? own : ModuleId()));
    }
    const EventId event = profile_.default_event();
    const EventId baseline = profile_.events().baseline_of(event);
    IdVector<LabelsId, double> thread_costs(profile_.labels.size());
    std::map<std::string_view, std::map<LabelsId, double>> own_costs;
    double whole = 0;
    for (const SampleId id : profile_.samples().ids()) {
      const auto [stack, labels] = profile_.samples()[id];
      const double cost =
          std::abs(static_cast<double>(profile_.cost(id, event))) +
          (baseline ? std::abs(static_cast<double>(profile_.cost(id, baseline))) : 0);
      thread_costs[labels] += cost;
      whole += cost;
      if (stack && program_of[stack])
        own_costs[profile_.modules()[program_of[stack]].path][labels] += cost;
    }
    std::pair<double, std::string_view> leader;
    for (const auto& [path, threads] : own_costs) {
      double of_threads = 0;
      double own = 0;
      for (const auto& [labels, cost] : threads) {
        of_threads += thread_costs[labels];
        own += cost;
      }
      if (of_threads >= kLeastShare * whole) leader = std::max(leader, {own, path});
    }
    return leader.second;
  }

 private:
  /// Where Go's standard library lay in the build: empty after -trimpath. Nothing without Go.
  std::optional<std::string_view> go_root() const {
    for (const FunctionId id : files_.ids()) {
      std::string_view directory = directory_of(file_of(id));
      if (profile_.name_of(id).starts_with("runtime.") && consume_suffix(directory, "runtime/"))
        return directory;
    }
    return std::nullopt;
  }

  bool has_file(FunctionId id) const { return files_[id] != kEmptyString; }
  std::string_view file_of(FunctionId id) const { return profile_.strings[files_[id]]; }
  ModuleId module_of(FunctionId id) const { return profile_.functions[id].module; }
  bool is_code(FunctionId id) const { return !is_mark_kind(profile_.functions[id].kind); }

  /// Heap profilers print a file without its module and its directory, and an inlined function
  /// without its scopes. Then only the two names can show that the function is a library's.
  bool is_unplaced_library(FunctionId id) const {
    if (module_of(id) != kUnknownModule || !has_file(id) || file_of(id).starts_with('/'))
      return false;
    return starts_with_any(file_of(id), kStandardSources) || is_library_name(profile_.name_of(id));
  }

  IdVector<FunctionId, bool> sampled_functions() const {
    IdVector<FunctionId, bool> sampled(files_.size());
    const IdVector<LocationId, uint8_t> locations = sampled_locations(profile_);
    for (const LocationId id : locations.ids()) {
      if (locations[id] == 0) continue;
      for (FrameId at = profile_.locations[id].frame; at; at = profile_.frames[at].inlined_into)
        sampled[profile_.frames[at].function] = true;
    }
    return sampled;
  }

  std::set<ModuleId> described_modules() const {
    std::set<ModuleId> modules;
    for (const FunctionId id : files_.ids()) {
      if (has_file(id) && !is_installed_library(file_of(id))) modules.insert(module_of(id));
    }
    return modules;
  }

  static std::string describe(const Paths& files, Paths by_name) {
    std::vector<std::string> parts;
    if (!files.empty()) {
      const std::string_view root = common_directory(*files.begin(), *files.rbegin());
      parts.push_back(files.size() > 1 && root.size() > 1
                          ? fmt::format("{} under {}", count_of(files.size(), "source file"), root)
                          : listed(files));
    }
    const bool has_bare_names = by_name.erase("") != 0;
    if (!by_name.empty()) parts.push_back(listed(by_name) + " but for names such as std::");
    if (has_bare_names) parts.emplace_back("all but names such as std::, as no files are known");
    return fmt::format("{}", fmt::join(parts, ", and "));
  }

  const Profile& profile_;
  IdVector<FunctionId, StringId> files_;
};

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

IdVector<FunctionId, StringId> source_files_of_functions(const Profile& profile) {
  IdVector<FunctionId, StringId> files;
  for (const Function& function : profile.functions) files.push(function.file);
  for (const Frame& frame : profile.frames) {
    if (files[frame.function] == kEmptyString) files[frame.function] = frame.file;
  }
  return files;
}

OwnCode find_own_code(const Profile& profile, std::span<const std::string> directories,
                      const NamePolicy& names) {
  const OwnCodeFinder finder(profile);
  if (!directories.empty()) return finder.by_directories(directories, names);
  OwnCode own = finder.by_paths({});
  return own.description.empty() ? finder.by_paths(finder.leading_program()) : own;
}

}  // namespace inlinegrind
