#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "views/source_files.h"

namespace inlinegrind::source_text_test {

TEST_CASE("source text: any range of lines equals that of the lines written") {
  const std::string path =
      std::filesystem::temp_directory_path() / ("source-text-" + std::to_string(::getpid()));
  std::mt19937 random(1);
  for (const std::string ending : {"\n", "\r\n"}) {
    std::vector<std::string> lines(3000);
    std::ofstream file(path, std::ios::binary);
    for (size_t index = 0; index < lines.size(); ++index) {
      // Some are empty, and some longer than a block. The last has no end.
      const size_t length = index % 500 == 7 ? 40'000 : random() % 3 * (random() % 80);
      const std::string line(index + 1 == lines.size() ? 1 : length,
                             static_cast<char>('a' + index % 26));
      file << line << (index + 1 == lines.size() ? "" : ending);
      lines[index] = line.substr(0, 1000);
    }
    file.close();
    const SourceText text(path);
    REQUIRE(text.line_count() == lines.size());
    for (size_t first = 1; first <= lines.size(); first += 1 + random() % 3) {
      const std::vector<std::string> expected(
          lines.begin() + static_cast<ptrdiff_t>(first - 1),
          lines.begin() + static_cast<ptrdiff_t>(std::min(first + 4, lines.size())));
      const bool are_equal = text.lines(first, first + 4) == expected;
      REQUIRE(are_equal);
    }
  }
  // The sum of "abc" is among the test values of RFC 1321.
  std::ofstream(path) << "abc";
  CHECK(SourceText(path).checksum() ==
        "\x90\x01\x50\x98\x3c\xd2\x4f\xb0\xd6\x96\x3f\x7d\x28\xe1\x7f\x72");
  std::filesystem::remove(path);
}

}  // namespace inlinegrind::source_text_test
