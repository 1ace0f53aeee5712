#include "formats/perf_script/tokenizer.h"

#include <algorithm>

namespace inlinegrind {

void Tokenizer::tokenize(std::string_view block) {
  tokens.clear();
  headers.clear();
  lines.clear();
  for (TextId previous; !block.empty();) {
    TextId current = previous ? known_[previous].successor : TextId();
    const std::string_view expected = current ? texts_[current] : "";
    if (current && block.size() > expected.size() && block[expected.size()] == '\n' &&
        block.starts_with(expected)) {
      block.remove_prefix(expected.size() + 1);
    } else {
      const std::string_view line = take_line(block);
      // After a blank line comes a header, which is never remembered, and so not looked for.
      const bool may_be_known = !line.empty() && (tokens.empty() || line.front() == '\t' ||
                                                  tokens.back().kind != LineKind::kBlank);
      current = may_be_known ? texts_.find(line) : TextId();
      if (!current || !known_[current].kind) {
        tokens.push_back(line.empty() ? Token{LineKind::kBlank, 0} : token_of(line));
        previous = {};
        continue;
      }
      if (previous) known_[previous].successor = current;
    }
    tokens.push_back({*known_[current].kind, current.index()});
    previous = current;
  }
}

Token Tokenizer::token_of(std::string_view line) {
  Header header;
  const LineKind kind = classify_line(line, header.fields);
  if (kind == LineKind::kChainFrame || kind == LineKind::kFrame || kind == LineKind::kSource) {
    const TextId text = remember(line);
    known_[text].kind = kind;
    return {kind, text.index()};
  }
  if (kind != LineKind::kHeader && kind != LineKind::kSideBand) {
    lines.push_back(line);
    return {kind, static_cast<uint32_t>(lines.size() - 1)};
  }
  if (std::string_view rest = header.fields.rest;
      kind == LineKind::kHeader && !trim(rest).empty()) {
    if (const size_t branches = find_branches(rest); branches != std::string_view::npos) {
      header.branches = rest.substr(branches);
      rest = rest.substr(0, branches);
    }
    if (const std::string_view frame = frame_in_header(rest); !frame.empty())
      header.frame = remember(frame);
  }
  headers.push_back(header);
  return {kind, static_cast<uint32_t>(headers.size() - 1)};
}

TextId Tokenizer::remember(std::string_view text) {
  return texts_.intern(text, [&] {
    known_.push({});
    return storage_.keep(text);
  });
}

}  // namespace inlinegrind
