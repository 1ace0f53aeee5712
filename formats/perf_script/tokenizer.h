// The first step of reading perf script's text: turns each line into a token.
#pragma once

#include <string_view>
#include <vector>

#include "base/containers/interner.h"
#include "base/text/text.h"
#include "formats/perf_script/line_kind.h"

namespace inlinegrind {

/// Numbers the distinct frame and source lines that one tokenizer has seen.
using TextId = Id<struct TextTag>;

struct Token {
  LineKind kind;
  /// For frames and source lines a TextId, for headers and side-band records an index into
  /// `headers`, else an index into `lines`.
  uint32_t index;
};

/// Classifies a block's lines, which needs no context and so can run on any thread. A frame line
/// seen before costs one hash look-up.
class Tokenizer {
 public:
  /// The results are views into `block`.
  void tokenize(std::string_view block);

  struct Header {
    HeaderLine fields;
    /// The frame of a one-line sample.
    TextId frame;
    std::string_view branches;
  };
  std::vector<Token> tokens;
  std::vector<Header> headers;
  std::vector<std::string_view> lines;

  std::string_view text(TextId id) const { return texts_[id]; }

 private:
  struct Known {
    /// Null for the frame of a one-line sample, until it is also seen as a whole line.
    std::optional<LineKind> kind;
    /// The line that came next last time. In a stack it mostly does again, and is then not hashed.
    TextId successor;
  };

  Token token_of(std::string_view line);
  TextId remember(std::string_view text);

  TextArena storage_;
  Interner<TextId, std::string_view> texts_;
  IdVector<TextId, Known> known_;
};

}  // namespace inlinegrind
