#include "base/process/signals.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/io/output.h"
#include "base/io/read_files.h"

namespace inlinegrind {
namespace {

std::atomic<const std::function<void()>*> termination_hook = nullptr;
/// What each signal did before, which may be a sanitizer's report.
std::array<struct sigaction, NSIG> earlier_actions;
std::atomic_flag is_dying;

void die(int signal) {
  // Several threads may fault on one file. The first reports it and ends the process.
  while (is_dying.test_and_set()) ::pause();
  TemporaryFile::remove_all();
  const bool is_fault = signal == SIGBUS || signal == SIGSEGV || signal == SIGABRT;
  const char* complaint = is_fault ? RewriteWatch::complaint() : nullptr;
  if (complaint != nullptr) {
    for (const char* part : {"inlinegrind: error: ", complaint, "\n"}) write_raw(part);
  }
  if (const auto* act = termination_hook.load()) (*act)();
  if (complaint != nullptr) std::_Exit(EXIT_FAILURE);
  ::sigaction(signal, &earlier_actions[signal], nullptr);
  std::raise(signal);
}

}  // namespace

void handle_fatal_signals() {
  struct sigaction action{};
  action.sa_handler = die;
  sigfillset(&action.sa_mask);
  const auto handle = [&](int signal) {
    // A signal that the parent ignores, as nohup does, stays ignored.
    ::sigaction(signal, nullptr, &earlier_actions[signal]);
    if (earlier_actions[signal].sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  };
  for (const int signal : kEndingSignals) handle(signal);
  for (const int signal : {SIGXCPU, SIGBUS, SIGSEGV, SIGABRT}) handle(signal);
}

void write_raw(const char* text) {
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text, std::strlen(text));
}

TerminationHook::TerminationHook(std::function<void()> act) : act_(std::move(act)) {
  termination_hook = &act_;
}

TerminationHook::~TerminationHook() { termination_hook = nullptr; }

}  // namespace inlinegrind
