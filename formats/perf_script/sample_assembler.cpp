// A line's kind is known by itself, but where a sample begins and ends depends on which fields perf
// was asked for. This state machine learns that as it goes: whether the text has headers, events,
// modules and branch lines. A line that does not fit drops at most its own sample, with a warning,
// so frames never end up under another sample's header.
#include "formats/perf_script/sample_assembler.h"

#include "base/text/wording.h"
#include "formats/perf_script/perf_script.h"

namespace inlinegrind {

SampleAssembler::SampleAssembler(std::string name, const ReadContext& context)
    : name_(std::move(name)),
      session_(context, name_),
      warnings_(context.diagnostics, name_, "line") {}

void SampleAssembler::consume(const Tokenizer& block, IdVector<TextId, LineId>& known,
                              bool unfinished) {
  const auto line_of = [&](TextId text, bool is_source) {
    LineId& line = known.grown_to(text);
    if (!line) {
      line = is_source ? session_.lines().intern_source(block.text(text))
                       : session_.lines().intern_frame(block.text(text));
    }
    return line;
  };
  for (std::span<const Token> rest = block.tokens; !rest.empty(); rest = rest.subspan(1)) {
    // The block's last line may be cut off, and so takes the long way.
    rest = rest.subspan(add_known_frames(rest.first(rest.size() - 1), known));
    const Token& token = rest.front();
    ++line_;
    if (unfinished && &token == &block.tokens.back() && is_cut_off(block, token)) {
      if (state_ != State::kInSample || frame_is_from_header_ || token.kind == LineKind::kHeader)
        end_sample();
      return drop_sample("the file is cut short inside a sample, which is dropped");
    }
    switch (token.kind) {
      case LineKind::kChainFrame:
      case LineKind::kFrame:
        on_frame(line_of(TextId(token.index), false), token.kind == LineKind::kChainFrame);
        break;
      case LineKind::kSource:
        if (state_ == State::kInSample && !frames_.empty())
          frames_.back().source = line_of(TextId(token.index), true);
        break;
      case LineKind::kBlank:
        on_blank();
        break;
      case LineKind::kHeader: {
        const Tokenizer::Header& header = block.headers[token.index];
        on_header(header.fields);
        if ((frame_is_from_header_ = static_cast<bool>(header.frame)))
          frames_.push_back({line_of(header.frame, false)});
        if (!header.branches.empty()) add_branches(header.branches);
        break;
      }
      case LineKind::kSideBand:
        if (headerless_ && has_branches_ && state_ == State::kInSample && branches_.empty())
          drop_sample("the sample has no branch line, and is dropped");
        end_sample();
        session_.apply_side_band(block.headers[token.index].fields);
        break;
      case LineKind::kBranches:
        on_branches(block.lines[token.index]);
        break;
      case LineKind::kRepeat:
        if (has_headers_) {
          on_other(block.lines[token.index]);
        } else {
          end_sample();
          repeats_ = to_cost(parse_number(block.lines[token.index]).value_or(1));
        }
        break;
      case LineKind::kTraceError:
        session_.losses().add_trace_error(block.lines[token.index]);
        [[fallthrough]];
      case LineKind::kComment:
        on_interruption(block.lines[token.index], true);
        break;
      case LineKind::kOther:
        on_other(block.lines[token.index]);
        break;
    }
  }
}

/// The fast path, for frame lines that were seen before and continue an ordinary sample, as nearly
/// all do. Returns how many tokens it took.
size_t SampleAssembler::add_known_frames(std::span<const Token> tokens,
                                         const IdVector<TextId, LineId>& known) {
  if (state_ != State::kInSample || !has_modules_ || frames_.empty() || headerless_ ||
      frame_is_from_header_) {
    return 0;
  }
  const size_t depth = frames_.size();
  const size_t most = std::min(tokens.size(), kMaxStackDepth - depth);
  size_t count = 0;
  while (count < most && tokens[count].kind == LineKind::kChainFrame &&
         tokens[count].index < known.size() && known[TextId(tokens[count].index)]) {
    ++count;
  }
  frames_.resize(depth + count);
  for (size_t index = 0; index < count; ++index)
    frames_[depth + index].frame = known[TextId(tokens[index].index)];
  line_ += count;
  return count;
}

/// A last line without a newline is whole if it has all that the lines before it had.
bool SampleAssembler::is_cut_off(const Tokenizer& block, Token token) const {
  if (token.kind == LineKind::kHeader) {
    const Tokenizer::Header& header = block.headers[token.index];
    const bool lacks_frame = !header.frame && !frames_.empty();
    const bool lacks_module =
        header.frame && has_modules_ && !block.text(header.frame).ends_with(')');
    return (has_events_ && header.fields.event.empty()) || lacks_frame || lacks_module;
  }
  if (token.kind == LineKind::kChainFrame || token.kind == LineKind::kFrame) {
    return has_modules_ && !parse_frame_line(block.text(TextId(token.index)))
                                .value_or(FrameLine())
                                .has_module_field;
  }
  return token.kind == LineKind::kOther && (has_headers_ || samples_ > 0) &&
         (state_ != State::kInSample || is_blank(block.lines[token.index][0]) ||
          frame_is_from_header_);
}

void SampleAssembler::on_header(const HeaderLine& header) {
  end_sample();
  has_headers_ = has_headers_ || header.time || !header.event.empty();
  has_events_ = has_events_ || !header.event.empty();
  state_ = State::kInSample;
  headerless_ = false;
  selected_ = session_.begin(header);
}

void SampleAssembler::begin_headerless() {
  const std::optional<std::string> line = std::exchange(possible_header_, std::nullopt);
  const Cost repeats = state_ == State::kBetween ? repeats_ : 1;
  on_header(line ? parse_plain_header(*line) : HeaderLine());
  repeats_ = repeats;
  headerless_ = true;
}

void SampleAssembler::on_frame(LineId line, bool in_chain) {
  has_modules_ = has_modules_ || session_.lines().has_module(line);
  if (state_ != State::kInSample || headerless_ || frame_is_from_header_) [[unlikely]] {
    if (state_ == State::kSkipping) return;
    if (!has_headers_) {
      // Without headers, a frame outside a chain is a sample of its own, but for llvm-profgen's.
      const bool stands_alone = !in_chain && (!session_.lines().is_bare(line) ||
                                              (!has_branches_ && !session_.has_mappings()));
      if (state_ != State::kInSample || stands_alone || !branches_.empty()) begin_headerless();
    } else if (state_ == State::kBetween) {
      return drop_sample("these frames follow no sample header, and are skipped");
    } else if (state_ == State::kAfterBlank) {
      warnings_.add(
          line_ - 1,
          "a blank line stands inside a stack; the frames after it are taken to continue it");
      state_ = State::kInSample;
    }
    // With a chain, what looked like a frame in the header was the address of -F addr.
    if (std::exchange(frame_is_from_header_, false)) frames_.clear();
  }
  frames_.push_back({line});
  check_stack_depth(frames_.size());
}

void SampleAssembler::on_branches(std::string_view line) {
  has_branches_ = true;
  if (state_ == State::kSkipping) {
    state_ = State::kBetween;
    return;
  }
  if (state_ != State::kInSample || !branches_.empty()) {
    if (has_headers_)
      return warnings_.add(line_, "these branches follow no sample header, and are skipped");
    begin_headerless();
  }
  const size_t entries = find_branches(line);
  const std::string_view leaf = trim(line.substr(0, entries));
  if (frames_.empty() && !leaf.empty()) frames_.push_back({session_.lines().intern_frame(leaf)});
  add_branches(line.substr(entries));
  if (headerless_) end_sample();
}

void SampleAssembler::add_branches(std::string_view entries) {
  if (parse_branches(entries, branches_)) return;
  warnings_.add(line_, "a branch entry is malformed; it and the older ones are skipped");
}

void SampleAssembler::on_blank() {
  if (possible_header_) {
    warnings_.add(line_ - 1,
                  fmt::format("{} is not understood, and is skipped", excerpt(*possible_header_)));
  }
  possible_header_.reset();
  if (state_ == State::kInSample && !headerless_) {
    state_ = State::kAfterBlank;
  } else if (state_ != State::kAfterBlank && state_ != State::kBetween) {
    end_sample();
  }
}

void SampleAssembler::on_interruption(std::string_view line, bool is_comment) {
  // With no header to start it, the rest of the stack would pass for a sample with a false leaf.
  if (headerless_ && state_ == State::kInSample && !frames_.empty() &&
      session_.lines().is_bare(frames_.back().frame) &&
      (has_branches_ || session_.has_mappings())) {
    drop_sample(fmt::format("{} stands inside a sample, which is dropped", excerpt(line)));
    // If it is the sample's own branch line, damaged, the next line starts a new sample.
    if (trim_left(line).starts_with("0x")) state_ = State::kBetween;
    return;
  }
  if (trim(line) == kFinalFramesComment) session_.lines().take_frames_as_final();
  if (is_comment) return session_.read_comment(line);
  warnings_.add(line_, fmt::format("{} is not understood, and is skipped", excerpt(line)));
  // It may be a damaged header, whose frames are not the last sample's.
  if (state_ == State::kAfterBlank) end_sample();
}

void SampleAssembler::on_other(std::string_view line) {
  if (has_headers_) return on_interruption(line, false);
  const HeaderLine header = parse_plain_header(line);
  if (const std::string_view frame =
          frame_in_header(header.rest.substr(0, find_branches(header.rest)));
      !frame.empty()) {
    on_header(header);
    frames_.push_back({session_.lines().intern_frame(frame)});
    frame_is_from_header_ = true;
    if (const size_t entries = find_branches(header.rest); entries != std::string_view::npos)
      add_branches(header.rest.substr(entries));
  } else if (state_ != State::kInSample && state_ != State::kSkipping &&
             (header.tid || header.period || line.ends_with(' '))) {
    on_blank();
    possible_header_ = line;
  } else {
    on_interruption(line, false);
  }
}

void SampleAssembler::drop_sample(std::string_view why) {
  warnings_.add(line_, why);
  selected_ = false;
  end_sample();
  state_ = State::kSkipping;
}

void SampleAssembler::end_sample() {
  const bool is_open = state_ == State::kInSample || state_ == State::kAfterBlank;
  samples_ += is_open ? 1 : 0;
  if (is_open && selected_) session_.add(frames_, branches_, repeats_);
  if (is_open) repeats_ = 1;
  state_ = State::kBetween;
  frame_is_from_header_ = false;
  frames_.clear();
  branches_.clear();
}

void SampleAssembler::finish() {
  if (headerless_ && has_branches_ && state_ == State::kInSample)
    drop_sample("the file is cut short before a sample's branch line; the sample is dropped");
  end_sample();
  warnings_.finish();
  if (samples_ == 0) throw NoSamples("the text holds none");
  session_.finish(name_);
}

}  // namespace inlinegrind
