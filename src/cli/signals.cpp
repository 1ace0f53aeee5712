#include "cli/signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/read_files.h"
#include "base/temporary_file.h"

namespace inlinegrind {
namespace {

std::atomic<const char*> last_words = nullptr;
/// What each signal did before, which may be a sanitizer's report.
std::array<struct sigaction, NSIG> earlier_actions;
std::atomic_flag is_dying;

void write_raw(const char* text) {
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text, std::strlen(text));
}

void die(int signal) {
  // Several threads may fault on one file. The first speaks for all, and ends them.
  while (is_dying.test_and_set()) ::pause();
  TemporaryFile::remove_all();
  const bool is_fault = signal == SIGBUS || signal == SIGSEGV || signal == SIGABRT;
  const char* complaint = is_fault ? RewriteWatch::complaint() : nullptr;
  if (complaint != nullptr) {
    for (const char* part : {"inlinegrind: error: ", complaint, "\n"}) write_raw(part);
  }
  if (const char* words = last_words.load()) {
    for (const char* part : {"inlinegrind: ", words, "\n"}) write_raw(part);
  }
  if (complaint != nullptr) std::_Exit(EXIT_FAILURE);
  ::sigaction(signal, &earlier_actions[signal], nullptr);
  std::raise(signal);
}

}  // namespace

void handle_fatal_signals() {
  struct sigaction action{};
  action.sa_handler = die;
  sigfillset(&action.sa_mask);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGBUS, SIGSEGV, SIGABRT}) {
    // A signal that the parent ignores, as nohup does, stays ignored.
    ::sigaction(signal, nullptr, &earlier_actions[signal]);
    if (earlier_actions[signal].sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
}

LastWords::LastWords(std::string message) : message_(std::move(message)) {
  last_words = message_.c_str();
}

LastWords::~LastWords() { last_words = nullptr; }

}  // namespace inlinegrind
