// The second step of reading perf script's text: groups the tokenizer's lines into samples.
#pragma once

#include <string>
#include <vector>

#include "formats/perf_script/text_session.h"
#include "formats/perf_script/tokenizer.h"

namespace inlinegrind {

/// Puts classified lines together into samples, in the order of the file.
class SampleAssembler {
 public:
  SampleAssembler(std::string name, const ReadContext& context);

  /// `known` maps the tokenizer's texts to ours, and stays with that tokenizer.
  /// `unfinished` says that the block's last line has no newline.
  void consume(const Tokenizer& block, IdVector<TextId, LineId>& known, bool unfinished);
  /// Throws Error if there was no sample.
  void finish();
  uint64_t line_number() const { return line_; }

 private:
  enum class State : uint8_t {
    kBetween,
    kInSample,
    /// The sample is whole unless frames follow, which makes the blank line a stray one.
    kAfterBlank,
    /// Frames are passed over until the next sample.
    kSkipping,
  };

  void on_header(const HeaderLine& header);
  void on_frame(LineId line, bool in_chain);
  void on_branches(std::string_view line);
  void on_blank();
  void on_interruption(std::string_view line, bool is_comment);
  void on_other(std::string_view line);
  size_t add_known_frames(std::span<const Token> tokens, const IdVector<TextId, LineId>& known);
  bool is_cut_off(const Tokenizer& block, Token token) const;
  void begin_headerless();
  void add_branches(std::string_view entries);
  void drop_sample(std::string_view why);
  void end_sample();

  std::string name_;
  TextSession session_;
  PositionWarnings warnings_;

  uint64_t line_ = 0;
  State state_ = State::kBetween;
  uint64_t samples_ = 0;
  bool has_headers_ = false;
  bool has_events_ = false;
  bool has_branches_ = false;
  bool has_modules_ = false;
  /// A line that is a header if frames follow it.
  std::optional<std::string> possible_header_;
  Cost repeats_ = 1;

  // The open sample.
  bool selected_ = true;
  bool headerless_ = false;
  bool frame_is_from_header_ = false;
  std::vector<PrintedFrame> frames_;
  std::vector<PrintedBranch> branches_;
};

}  // namespace inlinegrind
