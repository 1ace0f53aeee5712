#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inlinegrind {

/// The start of `text`, short enough to quote in a message.
std::string excerpt(std::string_view text);

/// "1,234,567"
std::string with_commas(int64_t number);

/// "1 sample", "2 samples"
std::string count_of(uint64_t count, std::string_view noun);

/// "12.3%". A share that is not zero never reads as zero.
std::string percent(int64_t part, int64_t whole);

}  // namespace inlinegrind
