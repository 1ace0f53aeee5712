// A kernel's symbol list has the addresses of one boot. KASLR moves the whole image by one
// distance, so a list from another boot of the same build serves once it is shifted by the
// difference at the anchor, a symbol whose address the recording holds. Modules are placed one by
// one, and no shift brings their addresses back. perf's cache keeps the list of the first boot that
// it saw, so each module takes the first list that has it where the recording does.
//
// Few of a list's 100,000 lines are ever wanted, so only their addresses are parsed beforehand.

#include "binary/symbols/kallsyms.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/io/input.h"
#include "base/text/text.h"
#include "binary/search/running_system.h"
#include "binary/symbols/symbol_table.h"

namespace inlinegrind {

namespace {

/// What follows the address: "TYPE NAME [MODULE]".
struct Columns {
  explicit Columns(std::string_view rest)
      : type(take_word(rest)), name(take_word(rest)), module(take_word(rest)) {
    if (!consume_prefix(module, "[") || !consume_suffix(module, "]")) module = {};
  }

  bool is_symbol() const {
    return type.size() == 1 && !name.empty() && !name.starts_with('$') && !name.starts_with(".L");
  }
  /// Data, and the marks at the end of code, have no name to give but end the symbol before.
  bool is_function() const {
    return is_symbol() && contains("TtWw", type) && name != "_etext" && name != "_einittext";
  }

  std::string_view type;
  std::string_view name;
  std::string_view module;
};

/// What the kernel calls the module of "/lib/modules/a-b.ko.xz" or "[a-b]".
std::string kernel_name_of(const Module& module) {
  std::string_view file = base_name(module.path);
  if (consume_prefix(file, "[")) consume_suffix(file, "]");
  std::string name(take_until(file, '.'));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

std::unique_ptr<Kallsyms> Kallsyms::find(const KernelImage& kernel, const FileSearch& search,
                                         Diagnostics& diagnostics) {
  const std::string& given = search.paths().kallsyms;
  auto found = std::make_unique<Kallsyms>();
  found->kernel_ = kernel;
  found->was_given_ = !given.empty();
  if (found->was_given_) {
    found->unread_ = {given};
  } else if (kernel.is_anchored()) {  // Nothing else tells whether KASLR has moved it since.
    for (std::string& path : search.cache_entries(kernel.build_id, "/kallsyms"))
      found->unread_.push_back(std::move(path));
    if (is_running(kernel)) found->unread_.emplace_back("/proc/kallsyms");
  }
  if (found->read_next()) return found;
  if (!given.empty()) {
    diagnostics.warn("{} lists no kernel addresses; as an unprivileged user one reads only zeros",
                     given);
  }
  return nullptr;
}

bool Kallsyms::read_next() const {
  while (!unread_.empty()) {
    List& list = lists_.emplace_back();
    const std::optional<uint64_t> anchor = list.read(unread_.front(), kernel_.anchor_symbol);
    unread_.pop_front();
    if (kernel_.is_anchored() && anchor) list.shift = kernel_.anchor.value() - *anchor;
    // A release is shared by many builds; only the same addresses too make it the same kernel.
    const bool fits = was_given_ || (anchor && (!kernel_.build_id.empty() || list.shift == 0));
    if (fits && !list.entries.empty()) return true;
    lists_.pop_back();
  }
  return false;
}

std::optional<uint64_t> Kallsyms::List::read(const std::string& path,
                                             std::string_view anchor_symbol) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::optional<uint64_t> anchor;
  const auto add = [&](std::string_view line, uint64_t /*number*/, bool /*has_newline*/) {
    const uint64_t address = parse_hex(take_word(line)).value_or(0);
    if (address == 0) return;
    line = trim(line);
    if (!std::in_range<uint32_t>(text.size() + line.size())) throw Error("the list is too long");
    entries.push_back(
        {address, static_cast<uint32_t>(text.size()), static_cast<uint32_t>(line.size())});
    text.resize(text.size() + line.size());
    std::ranges::copy(line, text.end() - line.size());
    if (!line.ends_with(']') && !line.ends_with(anchor_symbol)) return;
    const Columns columns(line);
    if (columns.name == anchor_symbol) anchor = address;
    if (columns.is_function() && !columns.module.empty()) {
      RuntimeAddress& lowest = modules[std::string(columns.module)];
      lowest = std::min(lowest, RuntimeAddress(address));
    }
  };
  try {
    Input input(path);
    for_each_line(input, add);
  } catch (const Error&) {
    entries = {};
  }
  const auto unsorted = std::ranges::is_sorted_until(entries, {}, &Entry::address);
  std::ranges::stable_sort(unsorted, entries.end(), {}, &Entry::address);
  std::ranges::inplace_merge(entries, unsorted, {}, &Entry::address);
  return anchor;
}

Kallsyms::List::Name Kallsyms::List::at(uint64_t address) const {
  // The list gives no sizes. No function is this long, but the gaps between modules are.
  constexpr uint64_t kLongestFunction = 256 << 10;
  std::optional<std::pair<Symbol, Columns>> best;
  for (auto entry = std::ranges::upper_bound(entries, address, {}, &Entry::address);
       entry != entries.begin();) {
    --entry;
    if (address - entry->address >= kLongestFunction) break;
    if (best && best->first.range.begin != ElfAddress(entry->address)) break;
    const Columns columns({text.begin() + entry->begin, entry->size});
    const Symbol symbol{.range = {ElfAddress(entry->address)},
                        .name = columns.name,
                        .is_local = columns.type == "t",
                        .is_compatibility = !columns.is_function()};
    if (columns.is_symbol() && (!best || !is_better_known(best->first, symbol)))
      best.emplace(symbol, columns);
  }
  if (!best || !best->second.is_function()) return {};
  return {best->second.name, best->second.module};
}

/// A module's code comes first in its memory, after at most a few stubs.
bool Kallsyms::List::has_in_place(std::string_view name, const Placement& placement) const {
  const auto lowest = modules.find(std::string(name));
  if (lowest == modules.end()) return false;
  return placement.start.known() ? lowest->second - placement.start < kPageSize : shift == 0;
}

std::string_view Kallsyms::name_at(RuntimeAddress address, const Module& module) const {
  if (module.kind == ModuleKind::kKernel) {
    const List& list = lists_.front();
    const List::Name found = list.at(address.value() - list.shift);
    // Where the recording hides the image's size, its mapping reaches over the modules.
    return list.shift == 0 || found.module.empty() ? found.function : "";
  }
  const std::string name = kernel_name_of(module);
  for (size_t index = 0; index < lists_.size() || read_next(); ++index) {
    const List& list = lists_[index];
    if (!list.has_in_place(name, module.placement)) continue;
    const List::Name found = list.at(address.value());
    return found.module == name ? found.function : "";
  }
  return {};
}

}  // namespace inlinegrind
