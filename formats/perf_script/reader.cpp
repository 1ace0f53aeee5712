#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/line_reader.h"
#include "formats/perf_script/perf_script.h"
#include "formats/perf_script/sample_assembler.h"

namespace inlinegrind {
namespace {

/// Each thread reads a block, tokenizes it, and waits for its turn to hand it to the assembler. So
/// the assembler sees the same lines in the same order for any number of threads.
class BlockRelay {
 public:
  BlockRelay(Input& input, SampleAssembler& assembler) : blocks_(input), assembler_(assembler) {}

  void work() {
    std::vector<char> buffer;
    Tokenizer tokenizer;
    IdVector<TextId, LineId> known;
    while (true) {
      std::string_view block;
      std::exception_ptr failure;
      std::unique_lock reading(reading_);
      if (ended_) return;
      const uint64_t turn = blocks_read_++;
      attempt(failure, [&] { block = blocks_.next(buffer); });
      if (block.empty()) ended_ = true;
      reading.unlock();
      attempt(failure, [&] { tokenizer.tokenize(block); });

      // The wait is mostly shorter than falling asleep and being woken would take.
      for (int tries = 0; tries < kTriesAwake && turn_ != turn; ++tries) std::this_thread::yield();
      std::unique_lock assembling(assembling_);
      turn_changed_.wait(assembling, [&] { return turn_ == turn; });
      if (!failure_) {
        failed_line_ = assembler_.line_number() + 1;
        if (!failure) {
          attempt(failure, [&] {
            assembler_.consume(tokenizer, known, !block.empty() && block.back() != '\n');
          });
          failed_line_ = assembler_.line_number();
        }
        failure_ = failure;
      }
      if (failure_) ended_ = true;
      ++turn_;
      turn_changed_.notify_all();
    }
  }

  void rethrow() const {
    try {
      if (failure_) std::rethrow_exception(failure_);
    } catch (Error& error) {
      error.add_place(fmt::format("line {}", failed_line_));
      throw;
    }
  }

 private:
  static constexpr int kTriesAwake = 2000;

  template <class Step>
  static void attempt(std::exception_ptr& failure, Step step) {
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
  }

  std::mutex reading_;
  LineBlocks blocks_;
  uint64_t blocks_read_ = 0;
  std::atomic<bool> ended_ = false;

  std::mutex assembling_;
  std::condition_variable turn_changed_;
  SampleAssembler& assembler_;
  std::atomic<uint64_t> turn_ = 0;
  std::exception_ptr failure_;
  uint64_t failed_line_ = 0;
};

}  // namespace

void read_perf_script(Input& input, const ReadContext& context) {
  // Tokenizing takes about as long as the steps that cannot be shared, so more threads would wait.
  constexpr size_t kMostThreads = 4;
  SampleAssembler assembler(input.name(), context);
  BlockRelay relay(input, assembler);
  context.pool.for_each(std::min(context.pool.jobs(), kMostThreads),
                        [&](size_t, size_t) { relay.work(); });
  relay.rethrow();
  assembler.finish();
}

}  // namespace inlinegrind
