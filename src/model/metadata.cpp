#include "model/metadata.h"

#include <algorithm>
#include <array>
#include <utility>

namespace inlinegrind {
namespace {

// Stored files hold these words, so they may never change.
constexpr std::array<std::pair<Remark, std::string_view>, 5> kRemarks = {{
    {Remark::kInliningResolved, "Inlining: resolved where the binaries were at hand"},
    {Remark::kInliningEstimated,
     "Inlining: resolved; call counts of inlined functions are estimates"},
    {Remark::kInliningUnresolved, "Inlining: left unresolved"},
    {Remark::kBinariesUnread, "Inlining: only what the input names; no binary was read"},
    {Remark::kStacksEstimated,
     "Stacks: estimates, from the edges of a call graph; self costs are exact"},
}};

}  // namespace

std::string_view text_of(Remark remark) {
  for (const auto& [known, text] : kRemarks) {
    if (known == remark) return text;
  }
  return {};
}

Remark remark_in(std::string_view comment) {
  for (const auto& [remark, text] : kRemarks) {
    if (text == comment) return remark;
  }
  return Remark::kOther;
}

void Metadata::add_comment(std::string_view comment) {
  if (std::find(comments.begin(), comments.end(), comment) == comments.end())
    comments.emplace_back(comment);
}

bool Metadata::has(Remark remark) const {
  return std::find(comments.begin(), comments.end(), text_of(remark)) != comments.end();
}

}  // namespace inlinegrind
