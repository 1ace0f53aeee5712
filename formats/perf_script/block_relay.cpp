#include "formats/perf_script/block_relay.h"

#include <absl/cleanup/cleanup.h>

#include <thread>

namespace inlinegrind {

BlockRelay::BlockRelay(Input& input, size_t threads)
    : slots_(threads == 1 ? 1 : threads + 1), blocks_(input) {}

template <class Condition>
void BlockRelay::wait_until(Condition holds) {
  // The wait is mostly shorter than falling asleep and being woken would take.
  constexpr int kTriesAwake = 2000;
  for (int tries = 0; tries < kTriesAwake; ++tries) {
    if (holds()) return;
    std::this_thread::yield();
  }
  std::unique_lock lock(sleeping_);
  changed_.wait(lock, holds);
}

void BlockRelay::announce_change() {
  const std::lock_guard lock(sleeping_);
  changed_.notify_all();
}

bool BlockRelay::prepare_next() {
  std::unique_lock reading(reading_);
  if (ended_ || !has_free_slot()) return false;
  Slot& slot = slots_[begun_++ % slots_.size()];
  try {
    slot.block = blocks_.next(slot.buffer);
    if (slot.block.empty()) ended_ = true;
    reading.unlock();
    slot.tokenizer.tokenize(slot.block);
  } catch (...) {
    slot.failure = std::current_exception();
    ended_ = true;
  }
  slot.is_ready = true;
  announce_change();
  return true;
}

void BlockRelay::prepare() {
  while (!ended_) {
    if (!prepare_next()) wait_until([&] { return ended_ || has_free_slot(); });
  }
}

void BlockRelay::assemble(SampleAssembler& assembler) {
  const absl::Cleanup release_others = [&] {
    ended_ = true;
    announce_change();
  };
  for (bool is_last = false; !is_last;) {
    Slot& slot = slots_[assembled_ % slots_.size()];
    while (!slot.is_ready) {
      if (!prepare_next()) wait_until([&] { return slot.is_ready.load(); });
    }
    is_last = slot.block.empty();
    try {
      if (slot.failure) std::rethrow_exception(slot.failure);
      assembler.consume(slot.tokenizer, slot.known, !is_last && slot.block.back() != '\n');
    } catch (Error& error) {
      error.add_place(fmt::format("line {}", assembler.line_number() + (slot.failure ? 1 : 0)));
      throw;
    }
    slot.is_ready = false;
    ++assembled_;
    announce_change();
  }
}

}  // namespace inlinegrind
