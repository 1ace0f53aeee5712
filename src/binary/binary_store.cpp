#include "binary/binary_store.h"

#include "base/input.h"
#include "base/text.h"

namespace inlinegrind {

BinaryStore::BinaryStore(bool enabled, SearchPaths paths, WorkerPool& pool,
                         Diagnostics& diagnostics)
    : enabled_(enabled),
      search_(std::move(paths), diagnostics),
      pool_(pool),
      diagnostics_(diagnostics) {}

BinaryStore::~BinaryStore() { pool_.cancel(); }

Binary* BinaryStore::get(const Profile& profile, ModuleId module) {
  const auto [entry, inserted] = by_module_.try_emplace(module, nullptr);
  if (!inserted || !enabled_) return entry->second;
  const Module& recorded = profile.modules()[module];
  const ModuleKind kind = recorded.kind;
  if (kind == ModuleKind::kUnknown || kind == ModuleKind::kJit) return nullptr;
  if (std::unique_ptr<ElfFile> file = search_.find_binary(recorded)) {
    entry->second = keep(recorded, std::move(file));
    entry->second->load_ahead();
  }
  return entry->second;
}

Binary* BinaryStore::get_if_at_hand(const Profile& profile, ModuleId module) {
  const Module& recorded = profile.modules()[module];
  if (!enabled_ || by_module_.contains(module) || recorded.build_id.empty()) return opened(module);
  Diagnostics unheard;
  std::unique_ptr<ElfFile> file = FileSearch(paths(), unheard).find_binary(recorded);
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
  if (inserted) pool_.run_ahead([this, list = &entry->second, kernel] { load(*list, kernel); });
}

std::string BinaryStore::jit_file(const std::string& path) const {
  if (!enabled_) return {};
  const std::string name = fmt::format("/{}", base_name(path));
  std::vector<std::string> candidates;
  if (!paths().symfs.empty()) candidates = {paths().symfs + "/" + path, paths().symfs + name};
  for (const auto* directories : {&paths().debug_directories, &paths().input_directories}) {
    for (const std::string& directory : *directories) candidates.push_back(directory + name);
  }
  candidates.push_back(path);
  for (const std::string& candidate : candidates) {
    if (std::string bytes = file_contents(candidate); !bytes.empty()) return bytes;
  }
  return {};
}

}  // namespace inlinegrind
