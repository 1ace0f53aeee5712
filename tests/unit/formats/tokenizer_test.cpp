#include "formats/perf_script/tokenizer.h"

#include <doctest/doctest.h>

#include "unit/random.h"

namespace inlinegrind::tokenizer_test {

TEST_CASE("tokenizer: remembering and predicting lines never changes what a line is") {
  // Some lines begin as others do, and one is also the end of a header.
  const std::vector<std::pair<std::string, LineKind>> lines = {
      {"\t1000 work+0x1 (/opt/a)", LineKind::kChainFrame},
      {"\t1000 work+0x1 (/opt/a) (inlined)", LineKind::kChainFrame},
      {"\t1000 work", LineKind::kChainFrame},
      {"\t2000 main+0x2 (/opt/a)", LineKind::kChainFrame},
      {"            1000 work+0x1 (/opt/a)", LineKind::kFrame},
      {"  a.c:1", LineKind::kSource},
      {"  a.c:12", LineKind::kSource},
      {"demo 7 1.5: 9 cycles:", LineKind::kHeader},
      {"demo 7 1.5: 9 cycles:            1000 work+0x1 (/opt/a)", LineKind::kHeader},
      {"# remark", LineKind::kComment},
      {"", LineKind::kBlank}};
  test::Random random(1);
  Tokenizer tokenizer;
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    std::vector<size_t> chosen = {random.below(lines.size())};
    while (chosen.size() < 40) {
      chosen.push_back((random.one_in(3) ? random.below(lines.size()) : chosen.back() + 1) %
                       lines.size());
    }
    std::string block;
    for (const size_t index : chosen)
      block += lines[index].first + (round % 4 == 3 ? "\r\n" : "\n");
    if (round % 4 == 1 && !lines[chosen.back()].first.empty()) block.pop_back();

    tokenizer.tokenize(block);
    REQUIRE(tokenizer.tokens.size() == chosen.size());
    for (size_t at = 0; at < chosen.size(); ++at) {
      const auto& [text, kind] = lines[chosen[at]];
      const Token token = tokenizer.tokens[at];
      REQUIRE(token.kind == kind);
      if (kind == LineKind::kHeader) {
        REQUIRE(tokenizer.headers.at(token.index).fields.period == 9);
        REQUIRE(static_cast<bool>(tokenizer.headers.at(token.index).frame) == text.ends_with(')'));
      } else if (kind != LineKind::kComment && kind != LineKind::kBlank) {
        REQUIRE(tokenizer.text(TextId(token.index)) == text);
      }
    }
  }
}

}  // namespace inlinegrind::tokenizer_test
