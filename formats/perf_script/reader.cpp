// Recognizes perf script's text, and reads it in blocks of lines. Any thread may read and tokenize
// a block, but one thread assembles them all, in order. So the assembler sees the same lines for
// any number of threads, and its tables stay in one core's cache. When its next block is not ready,
// that thread prepares one too.
#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/io/input.h"
#include "formats/perf_script/perf_script.h"
#include "formats/perf_script/sample_assembler.h"

namespace inlinegrind {
namespace {

class BlockRelay {
 public:
  BlockRelay(Input& input, size_t threads)
      : slots_(threads == 1 ? 1 : threads + 1), blocks_(input) {}

  /// Exactly one thread calls this, and it can do all the work alone. An Error names its line.
  void assemble(SampleAssembler& assembler) {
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

  /// For the other threads. Returns when there is nothing left to read.
  void prepare() {
    while (!ended_) {
      if (!prepare_next()) wait_until([&] { return ended_ || has_free_slot(); });
    }
  }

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
  bool prepare_next() {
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

  template <class Condition>
  void wait_until(Condition holds) {
    // The wait is mostly shorter than falling asleep and being woken would take.
    constexpr int kTriesAwake = 2000;
    for (int tries = 0; tries < kTriesAwake; ++tries) {
      if (holds()) return;
      std::this_thread::yield();
    }
    std::unique_lock lock(sleeping_);
    changed_.wait(lock, holds);
  }

  void announce_change() {
    const std::lock_guard lock(sleeping_);
    changed_.notify_all();
  }

  std::vector<Slot> slots_;
  std::mutex reading_;
  LineBlocks blocks_;
  std::atomic<uint64_t> begun_ = 0;
  std::atomic<uint64_t> assembled_ = 0;
  std::atomic<bool> ended_ = false;
  std::mutex sleeping_;
  std::condition_variable changed_;
};

// Recognizing the format is hard because nearly every field is optional, so some lines could be
// from any tool: an indented number is a frame, and a word with a colon is an event. One line that
// only perf prints is proof. Without one, the lines that are laid out in perf's columns must
// outnumber the rest.

enum class Evidence : uint8_t { kNone, kAgainst, kFits, kProof };

/// perf sets an address two blanks off the field before it, and pads it.
bool ends_in_address_column(std::string_view line) {
  const std::string_view before = trim_right(line.substr(0, line.rfind(' ')));
  return line.size() - before.size() == kAddressColumns + 2;
}

/// Folded stacks end each line with a count, and their names may look like anything. An address
/// such as 401136 looks like a count too, and only its column tells.
bool may_be_folded(std::string_view line) {
  return !is_blank(line.front()) && parse_seconds(line.substr(line.rfind(' ') + 1)) &&
         (contains(line, ";") || !ends_in_address_column(line));
}

Evidence of_header(std::string_view line, const HeaderLine& header) {
  if (may_be_folded(line) && (!header.time || contains(line, ";"))) return Evidence::kAgainst;
  if (header.time && header.tid) return Evidence::kProof;
  // Only a tracepoint, which has a colon in its name, is followed by free text.
  const bool fits = trim(header.rest).empty() || contains(header.event, ":") ||
                    !frame_in_header(header.rest).empty();
  return fits ? Evidence::kFits : Evidence::kAgainst;
}

Evidence of_frame(std::string_view line) {
  const FrameLine frame = parse_frame_line(line).value_or(FrameLine());
  if (may_be_folded(line)) return Evidence::kAgainst;
  if (frame.has_module_field && (frame.module.starts_with('/') || frame.module.starts_with('[')))
    return Evidence::kProof;
  std::string_view rest = line;
  const std::string_view address = take_word(rest);
  const bool is_in_column = is_blank(line.front()) && line.size() - rest.size() >= kAddressColumns;
  const bool is_placed = line.starts_with('\t') || frame.symbol_offset || frame.has_module_field;
  return is_in_column || (is_placed && std::ranges::any_of(address, is_digit)) ? Evidence::kFits
                                                                               : Evidence::kAgainst;
}

/// `rest` is the text after the line.
Evidence of_line(std::string_view line, std::string_view rest) {
  HeaderLine header;
  switch (classify_line(line, header)) {
    case LineKind::kSideBand:
    case LineKind::kBranches:
      return Evidence::kProof;
    case LineKind::kHeader:
      return of_header(line, header);
    case LineKind::kChainFrame:
    case LineKind::kFrame:
      return of_frame(line);
    case LineKind::kOther:
      if (!may_be_folded(line) && !frame_in_header(parse_plain_header(line).rest).empty())
        return Evidence::kFits;
      // It may be a header that has neither time nor event.
      return rest.starts_with("\t ") || rest.starts_with("\tffff") ? Evidence::kNone
                                                                   : Evidence::kAgainst;
    default:
      return Evidence::kNone;
  }
}

}  // namespace

bool is_perf_script(std::string_view head) {
  constexpr size_t kLinesJudged = 100;
  size_t fitting = 0;
  size_t others = 0;
  while (!head.empty() && std::max(fitting, others) < kLinesJudged) {
    const std::string_view line = take_line(head);
    if (contains(line, {"\0", 1})) return false;
    const Evidence evidence = of_line(line, head);
    if (evidence == Evidence::kProof) return true;
    fitting += evidence == Evidence::kFits ? 1 : 0;
    others += evidence == Evidence::kAgainst ? 1 : 0;
  }
  return fitting > others;
}

void read_perf_script(Input& input, const ReadContext& context) {
  // Tokenizing takes about as long as assembling, so more threads would wait.
  constexpr size_t kMostThreads = 4;
  const size_t threads = std::min(context.pool.jobs(), kMostThreads);
  SampleAssembler assembler(input.name(), context);
  BlockRelay relay(input, threads);
  context.pool.for_each(threads, [&](size_t index, size_t) {
    if (index == 0) {
      relay.assemble(assembler);
    } else {
      relay.prepare();
    }
  });
  assembler.finish();
}

}  // namespace inlinegrind
