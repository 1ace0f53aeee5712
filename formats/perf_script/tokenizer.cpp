#include "formats/perf_script/tokenizer.h"

#include <algorithm>

#include "base/text.h"
#include "formats/perf_script/frame_line.h"

namespace inlinegrind {
namespace {

/// What perf prints beside samples: decoder errors, its own messages, and -F regs, insn or srccode.
bool is_remark(std::string_view text) {
  return text.starts_with("instruction trace error") || text.starts_with("[ perf ") ||
         text.starts_with("ABI:") || text.starts_with("insn:") || text.starts_with("ilen:") ||
         text.starts_with('|');
}

}  // namespace

LineKind classify_line(std::string_view line, HeaderLine& header) {
  const std::string_view text = trim(line);
  if (text.empty()) return LineKind::kBlank;
  if (text == "#" || text.starts_with("# ") || is_remark(text)) return LineKind::kComment;
  const size_t branches = find_branches(line);
  const std::optional<FrameLine> frame = parse_frame_line(line.substr(0, branches));
  if (branches != std::string_view::npos &&
      (trim(line.substr(0, branches)).empty() || (frame && !parse_header_line(line)))) {
    return LineKind::kBranches;
  }
  const std::optional<HeaderLine> parsed = parse_header_line(line);
  if (frame && line.starts_with('\t') && !(parsed && parsed->time && parsed->tid))
    return LineKind::kChainFrame;
  if (parsed && (parsed->time || parsed->tid || !frame || !frame->has_module_field ||
                 parsed->rest.size() > 16)) {
    header = *parsed;
    return trim_left(header.rest).starts_with("PERF_RECORD_") ? LineKind::kSideBand
                                                              : LineKind::kHeader;
  }
  if (text.starts_with('#')) return LineKind::kComment;
  if (text.size() == line.size() && parse_number(text)) return LineKind::kRepeat;

  const bool starts_in_column =
      frame &&
      line.size() - trim_left(line).size() + text.substr(0, text.find_first_of(" \t")).size() >= 16;
  if (!starts_in_column &&
      !(frame && (frame->has_module_field || frame->symbol_offset) && !frame->inlined) &&
      parse_source_line(line) && !(frame && frame->bare)) {
    return LineKind::kSource;
  }
  // A word such as "add" or "face" is a hexadecimal number too, so a frame needs a further sign.
  const bool frame_like =
      frame && (frame->has_module_field || frame->symbol_offset || starts_in_column ||
                (is_blank(line.front()) && !is_blank(line.back()) &&
                 std::ranges::any_of(text.substr(0, text.find(' ')), is_digit)));
  // With -F comm,ip or -F tid,ip, the address is not the first word but the one in its column.
  const bool has_later_address =
      !parse_plain_header(line).rest.empty() && parse_plain_header(line).rest.size() < line.size();
  return frame_like && !has_later_address ? LineKind::kFrame : LineKind::kOther;
}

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
      current = line.empty() ? TextId() : texts_.find(line);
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
    return std::string_view(storage_.emplace_back(text));
  });
}

}  // namespace inlinegrind
