#include "record/backlog.h"

#include <doctest/doctest.h>

#include <thread>

#include "base/io/output.h"
#include "unit/random.h"

namespace inlinegrind::backlog_test {

constexpr size_t kMemory = 1000;

std::string random_bytes(size_t size) {
  test::Random random(1);
  std::string bytes;
  while (bytes.size() < size) bytes += static_cast<char>(random.below(256));
  return bytes;
}

void append_in_pieces(Backlog& backlog, std::string_view bytes) {
  for (size_t size = 1; !bytes.empty(); size = size * 7 % 601) {
    backlog.append(bytes.substr(0, size));
    bytes.remove_prefix(std::min(size, bytes.size()));
  }
  backlog.close();
}

std::string read_in_pieces(Backlog& backlog) {
  std::string bytes;
  std::string piece(401, '\0');
  for (size_t size = 1, count = 1; count > 0; size = size * 3 % piece.size()) {
    count = backlog.read_some(piece.data(), size);
    bytes.append(piece, 0, count);
  }
  return bytes;
}

// False if the writer stalls first.
bool closes(Backlog& backlog) {
  for (bool is_decided = false; !is_decided;) is_decided = backlog.await_end_or_stall();
  return backlog.is_closed();
}

TEST_CASE("backlog: the writer does not wait for a reader that is far behind") {
  Backlog backlog(kMemory, TemporaryFile::default_directory());
  const std::string bytes = random_bytes(100 * kMemory);
  append_in_pieces(backlog, bytes);
  CHECK(closes(backlog));
  CHECK((read_in_pieces(backlog) == bytes));
}

TEST_CASE("backlog: bytes keep their order while they go through memory and the file by turns") {
  Backlog backlog(kMemory, TemporaryFile::default_directory());
  const std::string bytes = random_bytes(2000 * kMemory);
  const std::jthread writer([&] { append_in_pieces(backlog, bytes); });
  CHECK((read_in_pieces(backlog) == bytes));
}

TEST_CASE("backlog: without a file the writer waits, nothing is lost, and the reader is told") {
  Backlog backlog(kMemory, "/nonexistent");
  const std::string bytes = random_bytes(100 * kMemory);
  const std::jthread writer([&] { append_in_pieces(backlog, bytes); });
  CHECK_FALSE(closes(backlog));
  CHECK((read_in_pieces(backlog) == bytes));
}

}  // namespace inlinegrind::backlog_test
