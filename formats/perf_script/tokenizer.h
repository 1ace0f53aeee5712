#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/id.h"
#include "formats/perf_script/header_line.h"

namespace inlinegrind {

enum class LineKind : uint8_t {
  kBlank,
  /// Also a decoder's message, and other lines that perf prints beside samples.
  kComment,
  kHeader,
  kSideBand,
  /// A frame indented by a tab, as in a call chain.
  kChainFrame,
  /// Any other frame, which may also be a whole sample.
  kFrame,
  kSource,
  /// Branch entries, perhaps after an address.
  kBranches,
  /// llvm-profgen's count of repeats.
  kRepeat,
  kOther,
};

/// Decides from the line alone. `header` is set for kHeader and kSideBand.
LineKind classify_line(std::string_view line, HeaderLine& header);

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

  std::string_view text(TextId id) const { return texts_[id.index()]; }

 private:
  using Table = absl::flat_hash_map<std::string_view, Token>;

  Token token_of(std::string_view line);
  Token remember(Table& table, std::string_view line, LineKind kind);

  std::deque<std::string> texts_;
  Table known_;
  Table header_frames_;
};

}  // namespace inlinegrind
