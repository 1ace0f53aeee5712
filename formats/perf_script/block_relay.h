// Any thread may read and tokenize a block, but one assembles them all, in order. So the assembler
// sees the same lines for any number of threads, and its tables stay in one core's cache. When its
// next block is not ready, that thread prepares one too.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "base/line_reader.h"
#include "formats/perf_script/sample_assembler.h"

namespace inlinegrind {

class BlockRelay {
 public:
  BlockRelay(Input& input, size_t threads);

  /// For one thread, which needs no other. An Error names its line.
  void assemble(SampleAssembler& assembler);
  /// For the other threads. Returns when there is nothing left to read.
  void prepare();

 private:
  /// Blocks take the slots by turns.
  struct Slot {
    std::vector<char> buffer;
    std::string_view block;
    Tokenizer tokenizer;
    std::exception_ptr failure;
    IdVector<TextId, LineId> known;
    std::atomic<bool> is_ready = false;
  };

  bool has_free_slot() const { return begun_ < assembled_ + slots_.size(); }
  /// False if there is no block left, or no slot for it.
  bool prepare_next();
  template <class Condition>
  void wait_until(Condition holds);
  void announce_change();

  std::vector<Slot> slots_;
  std::mutex reading_;
  LineBlocks blocks_;
  std::atomic<uint64_t> begun_ = 0;
  std::atomic<uint64_t> assembled_ = 0;
  std::atomic<bool> ended_ = false;
  std::mutex sleeping_;
  std::condition_variable changed_;
};

}  // namespace inlinegrind
