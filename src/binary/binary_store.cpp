#include "binary/binary_store.h"

#include <filesystem>

#include "base/io/input.h"
#include "binary/search/file_identity.h"
#include "binary/search/running_system.h"

namespace inlinegrind {

BinaryStore::BinaryStore(bool enabled, SearchPaths paths, WorkerPool& pool,
                         Diagnostics& diagnostics)
    : enabled_(enabled),
      search_(std::move(paths), diagnostics),
      pool_(pool),
      diagnostics_(diagnostics) {}

BinaryStore::~BinaryStore() { pool_.cancel(); }

void BinaryStore::follow_recording(std::function<bool()> wait_for_end) {
  wait_for_end_ = std::move(wait_for_end);
  search_.expect_rewrites();
}

void BinaryStore::hold(const Module& mapped, ModuleId module) {
  if (!is_recording() || !paths().symfs.empty() || by_module_.contains(module) ||
      held_.contains(module))
    return;
  const std::vector<std::string> copies = live_copies(mapped);
  if (copies.empty() && mapped.deleted) return;
  FileDescriptor file = open_regular_file(copies.empty() ? mapped.path : copies.front());
  if (is_spare(file)) held_[module] = std::move(file);
}

std::unique_ptr<ElfFile> BinaryStore::take_held(const Module& recorded, ModuleId module) {
  auto held = held_.extract(module);
  std::unique_ptr<ElfFile> file =
      held ? ElfFile::open(recorded.path, std::move(held.mapped())) : nullptr;
  return file && difference_from_recorded(*file, recorded, true).empty() ? std::move(file)
                                                                         : nullptr;
}

Binary* BinaryStore::get(const Profile& profile, ModuleId module) {
  if (const auto known = by_module_.find(module); known != by_module_.end()) return known->second;
  assign(module, nullptr);
  if (!enabled_) return nullptr;
  const Module& recorded = profile.modules()[module];
  const ModuleKind kind = recorded.kind;
  if (kind == ModuleKind::kUnknown || kind == ModuleKind::kJit) return nullptr;
  std::unique_ptr<ElfFile> file = take_held(recorded, module);
  if (!file) file = search_.find_binary(recorded, diagnostics_);
  if (!file) return nullptr;
  Binary* binary = keep(recorded, search_.safe_from_rewrites(std::move(file)));
  assign(module, binary);
  binary->load_ahead();
  return binary;
}

Binary* BinaryStore::get_if_at_hand(const Profile& profile, ModuleId module) {
  const Module& recorded = profile.modules()[module];
  if (!enabled_ || by_module_.contains(module) || recorded.build_id.empty()) return opened(module);
  Diagnostics discarded;
  std::unique_ptr<ElfFile> file = search_.find_binary(recorded, discarded);
  if (file) assign(module, keep(recorded, std::move(file)));
  return opened(module);
}

Binary* BinaryStore::keep(const Module& recorded, std::unique_ptr<ElfFile> file) {
  binaries_.push_back(
      std::make_unique<Binary>(recorded, std::move(file), search_, pool_, diagnostics_));
  return binaries_.back().get();
}

const Kallsyms* BinaryStore::load(LazyKallsyms& list, const KernelImage& kernel) {
  return list
      .get([&] { return enabled_ ? Kallsyms::find(kernel, search_, diagnostics_) : nullptr; })
      .get();
}

const Kallsyms* BinaryStore::kallsyms(const KernelImage& kernel) {
  return load(kallsyms_[kernel.key()], kernel);
}

void BinaryStore::load_kallsyms_ahead(const KernelImage& kernel) {
  const auto [entry, inserted] = kallsyms_.try_emplace(kernel.key());
  constexpr size_t kUsualBytes = 5 << 20;
  if (inserted)
    pool_.run_ahead([this, list = &entry->second, kernel] { load(*list, kernel); }, kUsualBytes);
}

std::string BinaryStore::jit_file(const Module& file) const {
  if (!enabled_) return {};
  std::error_code ignored;
  if (is_recording() && std::filesystem::exists(jit_path_of(file), ignored) && !wait_for_end_()) {
    diagnostics_.warn(
        "{} was read before it was complete, since $TMPDIR had no room for the recording; later "
        "generated code has no names",
        file.path);
  }
  for (const std::string& candidate : search_.jit_candidates(file)) {
    std::string bytes = file_contents(candidate);
    if (bytes.empty()) continue;
    const std::string difference = difference_from_process(candidate, bytes, file);
    if (difference.empty()) return bytes;
    diagnostics_.explain(LossKind::kUnresolved,
                         fmt::format("{} is not used: {}", candidate, difference));
  }
  return {};
}

}  // namespace inlinegrind
