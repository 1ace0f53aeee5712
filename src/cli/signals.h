// How the program ends when a signal ends it.
#pragma once

#include <string>

namespace inlinegrind {

/// From here on a fatal signal leaves no temporary file, and a fault in a mapped file that was
/// rewritten is an error that names the file.
void handle_fatal_signals();

/// A message for standard error, should a signal end the program while this object lives. There is
/// one at a time.
class LastWords {
 public:
  explicit LastWords(std::string message);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  std::string message_;
};

}  // namespace inlinegrind
