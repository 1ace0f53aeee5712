// A kernel's symbol list has the addresses of one boot. KASLR moves the whole image by one
// distance, so a list from another boot of the same build serves once it is shifted by the
// difference at the anchor, a symbol whose address the recording holds. Modules are placed one by
// one, and no shift brings their addresses back.

#include "binary/kallsyms.h"

#include <algorithm>

#include "base/input.h"
#include "base/text.h"
#include "binary/search/running_kernel.h"

namespace inlinegrind {

std::unique_ptr<Kallsyms> Kallsyms::find(const KernelImage& kernel, const FileSearch& search,
                                         Diagnostics& diagnostics) {
  const std::string& given = search.paths().kallsyms;
  const bool anchored = kernel.anchor.known() && kernel.anchor != RuntimeAddress(0);
  std::vector<std::string> candidates = {given};
  if (given.empty()) {
    // Without the anchor's address, nothing tells whether KASLR has moved the kernel since.
    if (!anchored) return nullptr;
    candidates = search.cache_entries(kernel.build_id, "/kallsyms");
    if (is_running(kernel)) candidates.emplace_back("/proc/kallsyms");
  }
  for (const std::string& path : candidates) {
    auto list = std::make_unique<Kallsyms>();
    const std::optional<uint64_t> anchor = list->parse(file_contents(path), kernel.anchor_symbol);
    if (list->symbols_.all().empty()) continue;
    if (anchored && anchor) list->shift_ = kernel.anchor.value() - *anchor;
    // A release is shared by many builds; only the same addresses too make it the same kernel.
    if (given.empty() && (!anchor || (kernel.build_id.empty() && list->shift_ != 0))) continue;
    return list;
  }
  if (!given.empty()) {
    diagnostics.warn("{} lists no kernel addresses; as an unprivileged user one reads only zeros",
                     given);
  }
  return nullptr;
}

std::optional<uint64_t> Kallsyms::parse(std::string text, std::string_view anchor_symbol) {
  // The list gives no sizes. No function is this long, but the gaps between modules are.
  constexpr uint64_t kLongestFunction = 256 << 10;
  text_ = std::move(text);
  symbols_.reserve(static_cast<size_t>(std::count(text_.begin(), text_.end(), '\n')) + 1);
  std::optional<uint64_t> anchor;
  for (std::string_view rest = text_; !rest.empty();) {
    std::string_view line = take_line(rest);
    const uint64_t address = parse_hex(take_word(line)).value_or(0);
    const std::string_view type = take_word(line);
    const std::string_view name = take_word(line);
    if (address == 0 || type.size() != 1 || name.empty()) continue;
    if (name == anchor_symbol) anchor = address;
    if (name.starts_with('$') || name.starts_with(".L")) continue;
    // Data, and the marks at the end of code, have no name to give but end the symbol before.
    const bool is_function = contains("TtWw", type) && name != "_etext" && name != "_einittext";
    const ElfAddress begin(address);
    symbols_.add({.range = {begin, is_function ? begin + kLongestFunction : begin},
                  .name = name,
                  .is_local = type == "t",
                  .is_compatibility = !is_function,
                  .is_sized = false});
  }
  symbols_.finish();
  return anchor;
}

std::string_view Kallsyms::name_at(RuntimeAddress address, bool in_module) const {
  if (in_module && shift_ != 0) return {};
  const std::span<const Symbol> aliases = symbols_.at(ElfAddress(address.value() - shift_));
  return aliases.empty() ? "" : aliases.front().name;
}

}  // namespace inlinegrind
