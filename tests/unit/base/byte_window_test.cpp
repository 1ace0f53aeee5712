#include <doctest/doctest.h>

#include <filesystem>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/io/input.h"
#include "base/io/read_files.h"
#include "base/process/worker_pool.h"
#include "support/workspace.h"
#include "unit/random.h"

namespace inlinegrind::byte_window_test {

/// Takes pieces of random sizes, keeps some, and looks at those again when all has passed.
void check_window(std::unique_ptr<ByteWindow> window, std::string_view expected,
                  test::Random& random) {
  struct Kept {
    std::string_view seen;
    std::string_view expected;
    std::shared_ptr<const void> owner;
  };
  std::vector<Kept> kept;
  while (!expected.empty()) {
    const size_t size = random.between(1, random.one_in(2) ? 100 : 65535);
    REQUIRE(window->fill(size) == (size <= expected.size()));
    const Kept piece{window->held().substr(0, size), expected.substr(0, size), window->owner()};
    REQUIRE((piece.seen == piece.expected));
    if (random.one_in(20)) kept.push_back(piece);
    window->skip(piece.seen.size());
    expected.remove_prefix(piece.seen.size());
  }
  CHECK(!window->fill(1));
  window.reset();
  for (const Kept& piece : kept) REQUIRE((piece.seen == piece.expected));
}

TEST_CASE("byte window: mapped or copied, it shows each byte once, and kept bytes stay") {
  test::Random random(1);
  std::string bytes;
  for (size_t number = 0; bytes.size() < 7'000'000; ++number) bytes += fmt::format("{:99}", number);
  test::Workspace workspace;
  workspace.write("bytes", bytes);
  for (int round = 0; round < 5; ++round) {
    CAPTURE(round);
    WorkerPool pool(1 + round % 3);
    std::atomic<uint64_t> progress = 0;
    Input input(workspace.path("bytes"), &progress);
    const size_t begin = random.below(bytes.size() / 4);
    const size_t end = bytes.size() + 2 - random.below(round == 0 ? 1 : bytes.size() / 4);
    const std::string_view part = std::string_view(bytes).substr(begin, end - begin);
    progress = 0;
    check_window(input.section(begin, end, pool), part, random);
    CHECK(progress == part.size());
    check_window(input.section(end, begin, pool), "", random);
    check_window(input.rest(), bytes, random);
  }
}

// Reading a page that is gone raises SIGBUS, whose handler asks the watch what to say.
TEST_CASE("byte window: a file that shrinks while it is mapped is named") {
  test::Workspace workspace;
  workspace.write("bytes", std::string(100'000, 'x'));
  const Input input(workspace.path("bytes"));
  WorkerPool pool(1);
  auto window = input.section(0, 100'000, pool);
  CHECK_NOTHROW(RewriteWatch::check());
  std::filesystem::resize_file(workspace.path("bytes"), 10);
  CHECK_THROWS_WITH_AS(RewriteWatch::check(), doctest::Contains("bytes: the file was rewritten"),
                       Error);
  window.reset();
  CHECK_NOTHROW(RewriteWatch::check());
}

}  // namespace inlinegrind::byte_window_test
