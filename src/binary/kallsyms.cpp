// A kernel's symbol list has the addresses of one boot. KASLR moves the whole image by one
// distance, so a list from another boot of the same build serves once it is shifted by the
// difference at the anchor, a symbol whose address the recording holds. Modules are placed one by
// one, and no shift brings their addresses back. perf's cache keeps the list of the first boot that
// it saw, so each module takes the first list that has it where the recording does.

#include "binary/kallsyms.h"

#include <algorithm>

#include "base/input.h"
#include "base/text.h"
#include "binary/search/running_kernel.h"

namespace inlinegrind {

namespace {

bool is_anchored(const KernelImage& kernel) {
  return kernel.anchor.known() && kernel.anchor != RuntimeAddress(0);
}

/// The fourth column, "[name]".
std::string_view module_column(std::string_view after_symbol) {
  std::string_view name = take_word(after_symbol);
  return consume_prefix(name, "[") && consume_suffix(name, "]") ? name : "";
}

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
  } else if (is_anchored(kernel)) {  // Nothing else tells whether KASLR has moved it since.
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
    list.text = file_contents(unread_.front());
    unread_.pop_front();
    const std::optional<uint64_t> anchor = list.parse(kernel_.anchor_symbol);
    if (is_anchored(kernel_) && anchor) list.shift = kernel_.anchor.value() - *anchor;
    // A release is shared by many builds; only the same addresses too make it the same kernel.
    const bool fits = was_given_ || (anchor && (!kernel_.build_id.empty() || list.shift == 0));
    if (fits && !list.symbols.all().empty()) return true;
    lists_.pop_back();
  }
  return false;
}

std::optional<uint64_t> Kallsyms::List::parse(std::string_view anchor_symbol) {
  // The list gives no sizes. No function is this long, but the gaps between modules are.
  constexpr uint64_t kLongestFunction = 256 << 10;
  symbols.reserve(static_cast<size_t>(std::ranges::count(text, '\n')) + 1);
  std::optional<uint64_t> anchor;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_line(rest);
    const uint64_t address = parse_hex(take_word(line)).value_or(0);
    const std::string_view type = take_word(line);
    const std::string_view name = take_word(line);
    if (address == 0 || type.size() != 1 || name.empty()) continue;
    if (name == anchor_symbol) anchor = address;
    if (name.starts_with('$') || name.starts_with(".L")) continue;
    // Data, and the marks at the end of code, have no name to give but end the symbol before.
    const bool is_function = contains("TtWw", type) && name != "_etext" && name != "_einittext";
    if (const std::string_view module = module_column(line); is_function && !module.empty()) {
      RuntimeAddress& lowest = modules[module];
      lowest = std::min(lowest, RuntimeAddress(address));
    }
    const ElfAddress begin(address);
    symbols.add({.range = {begin, is_function ? begin + kLongestFunction : begin},
                 .name = name,
                 .is_local = type == "t",
                 .is_compatibility = !is_function,
                 .is_sized = false});
  }
  symbols.finish();
  return anchor;
}

std::string_view Kallsyms::List::owner_of(const Symbol& symbol) const {
  const auto end = static_cast<size_t>(symbol.name.data() - text.data()) + symbol.name.size();
  std::string_view rest = std::string_view(text).substr(end);
  return module_column(take_line(rest));
}

/// A module's code comes first in its memory, after at most a few stubs.
bool Kallsyms::List::has_in_place(std::string_view name, const Placement& placement) const {
  const auto lowest = modules.find(name);
  if (lowest == modules.end()) return false;
  return placement.start.known() ? lowest->second - placement.start < kPageSize : shift == 0;
}

std::string_view Kallsyms::name_at(RuntimeAddress address, const Module& module) const {
  if (module.kind == ModuleKind::kKernel) {
    const List& list = lists_.front();
    const auto aliases = list.symbols.at(ElfAddress(address.value() - list.shift));
    // Where the recording hides the image's size, its mapping reaches over the modules.
    const bool fits = !aliases.empty() && (list.shift == 0 || list.owner_of(aliases[0]).empty());
    return fits ? aliases[0].name : "";
  }
  const std::string name = kernel_name_of(module);
  for (size_t index = 0; index < lists_.size() || read_next(); ++index) {
    const List& list = lists_[index];
    if (!list.has_in_place(name, module.placement)) continue;
    const auto aliases = list.symbols.at(ElfAddress(address.value()));
    return !aliases.empty() && list.owner_of(aliases[0]) == name ? aliases[0].name : "";
  }
  return {};
}

}  // namespace inlinegrind
