// The cache of binaries and kernel symbol lists, through which all other layers reach them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "binary/binary.h"
#include "binary/symbols/kallsyms.h"
#include "model/profile.h"

namespace inlinegrind {

/// Opens each module's binary at most once. For the main thread, about the modules of one profile.
class BinaryStore {
 public:
  /// With `enabled` false, as under --no-binaries, no file is ever opened.
  BinaryStore(bool enabled, SearchPaths paths, WorkerPool& pool, Diagnostics& diagnostics);
  BinaryStore(const BinaryStore&) = delete;
  BinaryStore& operator=(const BinaryStore&) = delete;
  ~BinaryStore();

  bool enabled() const { return enabled_; }
  const SearchPaths& paths() const { return search_.paths(); }

  /// Says that the recording is still being made, so that its files may yet grow, change or vanish.
  /// `wait_for_end` returns false if it could not wait that long.
  void follow_recording(std::function<bool()> wait_for_end);
  void end_recording() { wait_for_end_ = nullptr; }
  bool is_recording() const { return wait_for_end_ != nullptr; }
  /// During a recording, opens a file that was just mapped, so that get() finds it even if it is
  /// deleted meanwhile.
  void hold(const Module& mapped, ModuleId module);

  /// Null if the recorded file is not at hand. Starts loading what resolving will need.
  Binary* get(const Profile& profile, ModuleId module);
  /// Like get(), for a module whose frames have names already. A file is accepted only by its build
  /// id, and there is no warning if it is missing or another build.
  Binary* get_if_at_hand(const Profile& profile, ModuleId module);
  /// Like get(), but null for a file that nothing has needed so far. Any thread may call it.
  Binary* opened(ModuleId module) const {
    const std::lock_guard lock(by_module_mutex_);
    const auto known = by_module_.find(module);
    return known != by_module_.end() ? known->second : nullptr;
  }
  /// Whether the file was looked for in vain.
  bool is_missing(ModuleId module) const {
    return enabled_ && by_module_.contains(module) && opened(module) == nullptr;
  }
  /// Says that `module` is served by `binary`, which is null for a file found to be the wrong one.
  void assign(ModuleId module, Binary* binary) {
    const std::lock_guard lock(by_module_mutex_);
    by_module_[module] = binary;
  }

  const Kallsyms* kallsyms(const KernelImage& kernel);
  void load_kallsyms_ahead(const KernelImage& kernel);

  /// The bytes of a file that a JIT compiler wrote; empty if it is not found. Compilers buffer it,
  /// so during a recording this waits for the end.
  std::string jit_file(const Module& file) const;

 private:
  using LazyKallsyms = Lazy<std::unique_ptr<Kallsyms>>;
  using KernelKey = std::tuple<std::string, std::string, std::string, RuntimeAddress>;

  std::unique_ptr<ElfFile> take_held(const Module& recorded, ModuleId module);
  Binary* keep(const Module& recorded, std::unique_ptr<ElfFile> file);
  const Kallsyms* load(LazyKallsyms& list, const KernelImage& kernel);

  bool enabled_;
  FileSearch search_;
  WorkerPool& pool_;
  Diagnostics& diagnostics_;
  std::vector<std::unique_ptr<Binary>> binaries_;
  absl::flat_hash_map<ModuleId, Binary*> by_module_;
  /// The main thread alone changes `by_module_`, and so needs no lock to read it.
  mutable std::mutex by_module_mutex_;
  std::map<KernelKey, LazyKallsyms> kallsyms_;
  std::function<bool()> wait_for_end_;
  absl::flat_hash_map<ModuleId, FileDescriptor> held_;
};

}  // namespace inlinegrind
