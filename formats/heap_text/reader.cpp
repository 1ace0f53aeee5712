// A header is followed by stacks of return addresses, each with the blocks and bytes that are in
// use and, in brackets, those that were ever allocated:
//
//   tcmalloc and Go                                  jemalloc
//   heap profile: 3: 96 [5: 160] @ heap/1048576      heap_v2/524288
//   3: 96 [5: 160] @ 0x401100 0x401200               @ 0x401100 0x401200
//                                                      t*: 3: 96 [5: 160]
//
// jemalloc has a further line for each thread. Go names the frames in comments under each stack.
// The others end with "MAPPED_LIBRARIES:" and the text of /proc/self/maps.
#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/common/heap_import.h"
#include "formats/common/process_maps.h"
#include "formats/heap_text/heap_text.h"
#include "replay/process/locator.h"

namespace inlinegrind {
namespace {

struct BlockCount {
  Cost blocks = 0;
  Cost bytes = 0;

  bool operator==(const BlockCount&) const = default;
};

struct HeapCounts {
  BlockCount in_use;
  BlockCount allocated;
};

/// Takes "3: 96 [5: 160]" from the start of `text`.
std::optional<HeapCounts> take_heap_counts(std::string_view& text) {
  bool is_valid = contains(text, "]");
  const auto number = [&](char end) {
    const std::optional<Cost> value = parse_number<Cost>(trim(take_until(text, end)));
    is_valid = is_valid && value && *value >= 0;
    return value.value_or(0);
  };
  const HeapCounts counts{{number(':'), number('[')}, {number(':'), number(']')}};
  return is_valid ? std::optional(counts) : std::nullopt;
}

struct HeapHeader {
  enum class Kind : uint8_t {
    kJemalloc,
    /// tcmalloc's HEAPPROFILE, which has every allocation.
    kComplete,
    /// The sample that tcmalloc keeps while it runs.
    kSample,
    kGo,
  };

  Kind kind = Kind::kJemalloc;
  /// 0 if the counts need no scaling.
  Cost rate = 0;
  /// jemalloc's are not the sum of its stacks, so they are left out.
  std::optional<HeapCounts> totals;
};

std::optional<HeapHeader> parse_heap_header(std::string_view line) {
  using enum HeapHeader::Kind;
  line = trim(line);
  if (consume_prefix(line, "heap_v2/")) {
    const std::optional<Cost> rate = parse_number<Cost>(line);
    return rate && *rate >= 0 ? std::optional(HeapHeader{kJemalloc, *rate}) : std::nullopt;
  }
  if (!consume_prefix(line, "heap profile:")) return std::nullopt;
  const std::optional<HeapCounts> totals = take_heap_counts(line);
  if (!totals || take_word(line) != "@") return std::nullopt;
  const std::string_view kind = trim(take_until(line, '/'));
  const std::optional<Cost> rate = line.empty() ? 0 : parse_number<Cost>(line);
  if (!rate || *rate < 0) return std::nullopt;
  if (kind == "heapprofile") return HeapHeader{kComplete, 0, totals};
  if (kind == "heap_v2" || kind == "heapz_v2")
    return HeapHeader{kSample, *rate > 1 ? *rate : 0, totals};
  // Go prints twice its rate.
  if (kind == "heap") return HeapHeader{kGo, *rate / 2 > 1 ? *rate / 2 : 0, totals};
  return std::nullopt;
}

bool starts_with_heap_header(std::string_view head) {
  return parse_heap_header(head.substr(0, head.find_first_of("\r\n"))).has_value();
}

/// Scales sampled counts. It rounds their running sum, so that the total is right to the byte.
class SampleScale {
 public:
  explicit SampleScale(Cost rate) : rate_(rate) {}

  BlockCount operator()(BlockCount sampled) {
    if (rate_ == 0 || sampled.blocks == 0) return sampled;
    const double factor = blocks_per_sample(
        static_cast<double>(sampled.bytes) / static_cast<double>(sampled.blocks), rate_);
    return {scaled(sampled.blocks, factor, blocks_left_),
            scaled(sampled.bytes, factor, bytes_left_)};
  }

 private:
  static Cost scaled(Cost count, double factor, double& left) {
    const double exact = static_cast<double>(count) * factor + left;
    if (exact >= 0x1p63) throw Error("costs overflow 63 bits");
    const Cost rounded = std::max<Cost>(0, std::llround(exact));
    left = exact - static_cast<double>(rounded);
    return rounded;
  }

  Cost rate_;
  double blocks_left_ = 0;
  double bytes_left_ = 0;
};

class HeapTextReader {
 public:
  HeapTextReader(Input& input, const ReadContext& context)
      : input_(input), context_(context), named_(context.profile) {}

  void read() {
    uint64_t last_line = 0;
    for_each_line(input_, [&](std::string_view line, uint64_t number, bool has_newline) {
      last_line = number;
      if (number > 1 && !has_newline) {
        cut_line_ = number;
      } else {
        read_line(trim(line));
      }
    });
    if (stacks_.empty()) throw NoSamples("the heap profile has no stack");
    // Go ends each stack with an empty line.
    if (!go_frames_.empty()) {
      stacks_.back().is_cut_off = true;
      cut_line_ = last_line;
    }
    end_go_stack();
    warn_if_incomplete();
    add_stacks();
  }

 private:
  struct Stack {
    std::vector<uint64_t> addresses;
    std::optional<HeapCounts> counts;
    /// What Go's comments say. Leaf first.
    std::vector<LocationId> named;
    bool is_cut_off = false;
  };
  struct GoFrame {
    /// Where the machine code of the outer function starts.
    uint64_t entry = 0;
    NamedFrame frame;
  };

  void read_line(std::string_view line) {
    if (const std::optional<HeapHeader> header = parse_heap_header(line)) {
      if (header_) throw Error("another heap profile begins here; give each as a file of its own");
      header_ = header;
    } else if (!header_) {
      throw Error("this is not the header of a heap profile");
    } else if (maps_) {
      context_.builder.budget().add_bytes(line.size());
      maps_->append(line) += '\n';
    } else if (line == "MAPPED_LIBRARIES:" || line == "--- Memory map: ---") {
      maps_.emplace();
    } else if (consume_prefix(line, "#")) {
      read_go_frame(trim(line));
    } else if (line.empty()) {
      end_go_stack();
    } else if (header_->kind == HeapHeader::Kind::kJemalloc) {
      read_jemalloc_line(line);
    } else {
      const HeapCounts counts = counts_in(line);
      begin_stack(trim(line));
      stacks_.back().counts = counts;
    }
  }

  static HeapCounts counts_in(std::string_view& line) {
    const std::string_view whole = line;
    const std::optional<HeapCounts> counts = take_heap_counts(line);
    if (!counts) throw Error("expected counts of blocks and bytes, not {}", excerpt(whole));
    return *counts;
  }

  void read_jemalloc_line(std::string_view line) {
    if (line.starts_with('@')) {
      if (!stacks_.empty() && !stacks_.back().counts)
        throw Error("the stack before this one has no \"t*:\" line");
      return begin_stack(line);
    }
    if (!line.starts_with('t'))
      throw Error("expected a stack or its counts, not {}", excerpt(line));
    const bool is_of_all_threads = take_until(line, ':') == "t*";
    const HeapCounts counts = counts_in(line);
    if (!is_of_all_threads || stacks_.empty()) return;
    if (stacks_.back().counts) throw Error("these counts have no stack");
    stacks_.back().counts = counts;
  }

  void begin_stack(std::string_view line) {
    if (!consume_prefix(line, "@"))
      throw Error("expected \"@\" and a stack, not {}", excerpt(line));
    end_go_stack();
    std::vector<uint64_t>& addresses = stacks_.emplace_back().addresses;
    for (std::string_view word; !(word = take_word(line)).empty();) {
      const std::optional<uint64_t> address = parse_hex(word);
      if (!address) throw Error("{} is not an address", excerpt(word));
      addresses.push_back(*address);
      check_stack_depth(addresses.size());
    }
    context_.builder.budget().add_entries(1);
    context_.builder.budget().add_bytes(addresses.size() * sizeof(uint64_t));
  }

  /// "0x4b3c28  main.grab+0x48  /src/m.go:4", or only the address. Other comments are statistics.
  void read_go_frame(std::string_view line) {
    const std::string_view word = take_word(line);
    const std::optional<uint64_t> address = word.starts_with("0x") ? parse_hex(word) : std::nullopt;
    if (!address || stacks_.empty()) return;
    GoFrame go{.entry = *address};
    if (const size_t plus = line.find("+0x"); plus != std::string_view::npos) {
      go.frame.name = kept(trim(line.substr(0, plus)));
      line.remove_prefix(plus + 1);
      go.entry -= parse_hex(take_word(line)).value_or(0);
      const size_t colon = line.rfind(':');
      go.frame.file = kept(trim(line.substr(0, colon)));
      go.frame.line = parse_number<uint32_t>(line.substr(colon + 1)).value_or(0);
    }
    go_frames_.push_back(go);
    check_stack_depth(go_frames_.size());
  }

  std::string_view kept(std::string_view text) { return texts_[texts_.intern(text)]; }

  /// An inlined function's offset counts from the start of its outer function. So frames in a row
  /// with one entry are inlined into the last of them, which in recursion occurs earlier too.
  void end_go_stack() {
    std::vector<NamedFrame> chain;
    for (auto first = go_frames_.begin(); first != go_frames_.end();) {
      const auto end = std::find_if(first, go_frames_.end(),
                                    [&](const GoFrame& go) { return go.entry != first->entry; });
      for (; first != end; ++first) {
        chain.push_back(first->frame);
        if (first->frame.name != (end - 1)->frame.name) continue;
        stacks_.back().named.push_back(named_.intern(kUnknownModule, chain));
        chain.clear();
      }
    }
    go_frames_.clear();
  }

  void warn_if_incomplete() const {
    Cost bytes = 0;
    for (const Stack& stack : stacks_)
      add_checked(bytes, stack.counts ? stack.counts->in_use.bytes : 0);
    const bool is_go = header_->kind == HeapHeader::Kind::kGo;
    if (!maps_ && !is_go) {
      context_.diagnostics.warn(
          "{}: the file is cut short; every whole stack is used, but the list of binaries is lost",
          input_.name());
    } else if (cut_line_ != 0) {
      context_.diagnostics.warn("{}: line {}: the file is cut short; what came before is used",
                                input_.name(), cut_line_);
    } else if (header_->totals && header_->totals->in_use.bytes != bytes) {
      context_.diagnostics.warn(
          "{}: its stacks have {} bytes in use, but its header says {}; it may be cut short",
          input_.name(), with_commas(bytes), with_commas(header_->totals->in_use.bytes));
    }
  }

  /// jemalloc leaves them zero without prof_accum, and tcmalloc's sample repeats what is in use.
  bool has_allocated_counts() const {
    return std::ranges::any_of(stacks_, [&](const Stack& stack) {
      return stack.counts && stack.counts->allocated.blocks != 0 &&
             (header_->kind != HeapHeader::Kind::kSample ||
              stack.counts->allocated != stack.counts->in_use);
    });
  }

  DepthLimit depth_limit() const {
    DepthLimit limit;
    if (header_->kind == HeapHeader::Kind::kJemalloc)
      limit = {128, "jemalloc keeps only the innermost 128 frames of a stack"};
    if (header_->kind == HeapHeader::Kind::kComplete || header_->kind == HeapHeader::Kind::kGo)
      limit = {32, "the allocator keeps only the innermost 32 frames of a stack"};
    for (const Stack& stack : stacks_)
      limit.deepest = std::max(limit.deepest, stack.addresses.size());
    return limit;
  }

  void add_stacks() {
    using enum HeapEvent;
    Profile& profile = context_.profile;
    const DepthLimit limit = depth_limit();
    HeapImport import(context_.builder, context_.diagnostics, limit);
    import.declare({kInuseSpace, kInuseObjects});
    if (has_allocated_counts()) import.declare({kAllocSpace, kAllocObjects});
    profile.metadata.add_comment(kInUseAtSnapshot);
    if (header_->rate > 1) {
      note_heap_sampling(profile.metadata, header_->rate);
      context_.diagnostics.note("sizes and counts are estimates, from one sample in {} bytes",
                                with_commas(header_->rate));
    }

    Tasks tasks(profile, context_.binaries, context_.diagnostics);
    read_process_maps(maps_.value_or(""), input_.modified(), tasks);
    Locator locator(profile);
    SampleScale scale_in_use(header_->rate);
    SampleScale scale_allocated(header_->rate);
    for (Stack& stack : stacks_) {
      if (!stack.counts) continue;
      std::vector<LocationId> locations = std::move(stack.named);
      if (locations.empty()) {
        for (const uint64_t address : stack.addresses)
          locations.push_back(locator.locate(tasks.space_of(0, 0), RuntimeAddress(address), true));
      } else if (stack.addresses.size() == limit.usual && limit.deepest == limit.usual) {
        // Go's comments leave out some frames, so only the addresses show that the limit was met.
        stack.is_cut_off = true;
        context_.diagnostics.explain(LossKind::kCutOff, limit.explanation);
      }
      const BlockCount in_use = scale_in_use(stack.counts->in_use);
      const BlockCount allocated = scale_allocated(stack.counts->allocated);
      HeapCosts costs;
      costs[kInuseSpace] = in_use.bytes;
      costs[kInuseObjects] = in_use.blocks;
      costs[kAllocSpace] = allocated.bytes;
      costs[kAllocObjects] = allocated.blocks;
      import.add(locations, costs, stack.is_cut_off);
    }
  }

  Input& input_;
  const ReadContext& context_;
  NamedLocations named_;
  StringPool texts_;
  std::optional<HeapHeader> header_;
  /// Addresses mean nothing until the mappings at the end are read, so the stacks are kept.
  std::vector<Stack> stacks_;
  std::vector<GoFrame> go_frames_;
  std::optional<std::string> maps_;
  uint64_t cut_line_ = 0;
};

}  // namespace

bool is_jemalloc_heap(std::string_view head) {
  return head.starts_with("heap_v2/") && starts_with_heap_header(head);
}

bool is_legacy_heap(std::string_view head) {
  return head.starts_with("heap profile:") && starts_with_heap_header(head);
}

void read_heap_text(Input& input, const ReadContext& context) {
  context.builder.refuse_selection();
  HeapTextReader(input, context).read();
}

}  // namespace inlinegrind
