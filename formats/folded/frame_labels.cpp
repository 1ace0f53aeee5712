#include "formats/folded/frame_labels.h"

#include <algorithm>

#include "base/escaping.h"
#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

/// Keeps a word from breaking its line.
std::string as_folded_word(std::string_view text) {
  std::string word = printable(trim(text));
  std::replace(word.begin(), word.end(), ';', ':');
  // flamegraph.pl would take a last " 12" for a second count.
  const size_t blank = word.rfind(' ');
  if (blank != std::string::npos && is_digit(word[blank + 1]) &&
      word.find_first_not_of("0123456789.", blank + 1) == std::string::npos)
    word[blank] = '_';
  return word.empty() ? "[unknown]" : word;
}

std::string id_text(std::optional<int32_t> id) { return id ? std::to_string(*id) : "?"; }

}  // namespace

bool FrameLabels::is_java(const Labels& labels) const {
  return labels.thread && profile_.strings[labels.thread].starts_with("java");
}

StringId FrameLabels::of_thread(const Labels& labels) {
  if (!labels.thread && !options_.show_pid && !options_.show_tid) return {};
  std::string name(labels.thread ? profile_.strings[labels.thread] : "");
  if (options_.show_pid || options_.show_tid) name += "-" + id_text(labels.pid);
  if (options_.show_tid) name += "/" + id_text(labels.tid);
  std::replace(name.begin(), name.end(), ' ', '_');
  return words_.intern(as_folded_word(name));
}

std::span<const StringId> FrameLabels::of_location(LocationId id, bool in_java) {
  Words& labels = by_location_.at(in_java ? 1 : 0).grown_to(id);
  if (!labels.empty()) return labels;
  const Location& location = profile_.locations[id];
  for (FrameId at = location.frame; at; at = profile_.frames[at].inlined_into) {
    const Frame& frame = profile_.frames[at];
    StringId& label = by_function_[{frame.function, location.module,
                                    static_cast<bool>(frame.inlined_into), in_java}];
    if (!label || options_.show_addresses || options_.show_lines)
      label = words_.intern(label_of(location, at, in_java));
    labels.push_back(label);
  }
  std::reverse(labels.begin(), labels.end());
  return labels;
}

std::string FrameLabels::label_of(const Location& location, FrameId id, bool in_java) const {
  const Frame& frame = profile_.frames[id];
  const ModuleKind kind = profile_.modules()[location.module].kind;
  std::string_view name = profile_.name_of(frame.function);
  if (profile_.functions[frame.function].kind == FunctionKind::kTruncation)
    name = profile_.linkage_name_of(frame.function);

  std::string label;
  if (profile_.functions[frame.function].is_unresolved() && options_.show_addresses) {
    label = fmt::format("{} <{:x}>]", name.substr(0, name.size() - 1), location.shown_address());
  } else if (const size_t context = name.find('\'');
             profile_.functions[frame.function].from_call_graph &&
             context != std::string_view::npos) {
    label = std::string(without_signature(name.substr(0, context))).append(name.substr(context));
  } else {
    label = without_signature(name);
    if (in_java && label.starts_with('L') && contains(label, "/")) label.erase(0, 1);
  }
  if (options_.show_lines && frame.file != kEmptyString)
    label += fmt::format(":{}:{}", base_name(profile_.strings[frame.file]), frame.line);
  label = as_folded_word(label);

  // flamegraph.pl understands one mark a frame.
  if (frame.inlined_into && (options_.mark_inlines || kind == ModuleKind::kJit))
    return label + "_[i]";
  if (options_.mark_kernel && is_kernel(kind)) return label + "_[k]";
  return options_.mark_jit && is_jit(kind) ? label + "_[j]" : label;
}

}  // namespace inlinegrind
