#include "passes/symbolize/decode_names.h"

#include <absl/container/flat_hash_map.h>

#include <string>

#include "model/names.h"

namespace inlinegrind {
namespace {

/// Valgrind joins the names of a function and its callers with apostrophes.
std::string decoded_with_callers(std::string_view name) {
  std::string decoded;
  while (true) {
    const std::string_view own = without_context(name);
    decoded += readable_name(own);
    if (own.size() == name.size()) return decoded;
    decoded += '\'';
    name.remove_prefix(own.size() + 1);
  }
}

}  // namespace

void decode_names(Profile& profile) {
  absl::flat_hash_map<FunctionId, FunctionId> renamed;
  for (const FunctionId id : profile.functions.ids()) {
    Function function = profile.functions[id];
    const std::string_view printed = profile.name_of(id);
    const std::string decoded =
        function.from_call_graph ? decoded_with_callers(printed) : readable_name(printed);
    if (decoded == printed) continue;
    function.name = profile.strings.intern(decoded);
    if (function.from_call_graph) {
      profile.set_linkage_name(id, profile.linkage_name_of(id));
      profile.functions.replace(id, function);
    } else {
      renamed[id] = profile.add_function(function, profile.linkage_name_of(id));
    }
  }
  if (renamed.empty()) return;
  for (const FrameId id : profile.frames.ids()) {
    Frame frame = profile.frames[id];
    const auto found = renamed.find(frame.function);
    if (found == renamed.end()) continue;
    frame.function = found->second;
    profile.frames.replace(id, frame);
  }
}

}  // namespace inlinegrind
