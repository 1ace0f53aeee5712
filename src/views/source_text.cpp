#include "views/source_text.h"

#include <md5.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>

#include "base/escaping.h"
#include "base/input.h"
#include "base/read_files.h"
#include "base/text.h"

namespace inlinegrind {
namespace {

std::string without_tabs(std::string_view line) {
  constexpr size_t kTabColumns = 8;
  std::string expanded(take_until(line, '\t'));
  while (!line.empty()) {
    expanded.append(kTabColumns - length_of(expanded) % kTabColumns, ' ');
    expanded += take_until(line, '\t');
  }
  return expanded;
}

}  // namespace

SourceText::SourceText(std::string path) : path_(std::move(path)), marks_(1) {
  const FileDescriptor file = open_regular_file(path_);
  if (!file) return;
  note_as_read(file.get());
  MD5_CTX context;
  MD5Init(&context);
  constexpr size_t kBlockBytes = 16 << 10;
  std::array<char, kBlockBytes> buffer{};
  for (ssize_t count = 0; (count = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    const std::string_view block(buffer.data(), static_cast<size_t>(count));
    if (bytes_ == 0 && contains(block, {"\0", 1})) return;
    MD5Update(&context, reinterpret_cast<const uint8_t*>(block.data()), block.size());
    if (const size_t last = block.rfind('\n'); last != std::string_view::npos)
      marks_.push_back({marks_.back().line + std::ranges::count(block, '\n'), bytes_ + last + 1});
    bytes_ += block.size();
  }
  line_count_ = marks_.back().line - (marks_.back().offset == bytes_ ? 1 : 0);
  checksum_.resize(MD5_DIGEST_LENGTH);
  MD5Final(reinterpret_cast<uint8_t*>(checksum_.data()), &context);
}

std::vector<std::string> SourceText::lines(uint64_t first, uint64_t last) const {
  constexpr size_t kLongestLine = 1000;
  std::vector<std::string> lines;
  if (first == 0 || first > line_count_) return lines;
  const Mark mark = *std::prev(std::ranges::upper_bound(marks_, first, {}, &Mark::line));
  std::ifstream file(path_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(mark.offset));
  std::array<char, kLongestLine + 1> buffer{};
  for (uint64_t number = mark.line; number <= std::min(last, line_count_); ++number) {
    if (number >= first) {
      file.get(buffer.data(), buffer.size());
      std::string_view line(buffer.data(), static_cast<size_t>(file.gcount()));
      file.clear();  // An empty line counts as a failure.
      if (number == 1) consume_prefix(line, "\xef\xbb\xbf");
      lines.push_back(printable(without_tabs(trim_right(take_line(line)))));
    }
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return lines;
}

}  // namespace inlinegrind
