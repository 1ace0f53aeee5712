// The edges between blocks get flows by iterative proportional fitting: they are scaled by turns to
// add up to the counts of their targets and to those of their sources. That gives each block two
// more estimates, from its predecessors and from its successors. The three are averaged, each by
// the length of the blocks that it comes from, and this is repeated a few times.
#include "views/counts/block_flow.h"

#include <algorithm>
#include <cmath>

namespace inlinegrind {
namespace {

constexpr int kBalancingRounds = 4;
constexpr int kFittingRounds = 6;
/// What a block's own samples weigh, beside a neighbour's of the same length.
constexpr double kOwnWeight = 0.5;
/// In samples for each instruction: what is added so that a block without any can take flow, and
/// the least that then shows it to have run.
constexpr double kSeedSamples = 0.01;
constexpr double kLeastSamples = 0.1;
/// Chance seldom hides a call with all that it runs. So a block whose call is on no stack takes
/// only the flow that has no other way.
constexpr double kSeedSamplesOfUnseenCall = 1e-8;

class BlockFlow {
 public:
  BlockFlow(std::span<CountedInstruction> code, double per_sample, bool has_stacks)
      : per_sample_(per_sample) {
    for (size_t index = 0; index < code.size(); ++index) {
      if (code[index].starts_block)
        blocks_.push_back({code.subspan(index, 0), static_cast<double>(code[index].count)});
      std::span<CountedInstruction>& block = blocks_.back().code;
      block = {block.data(), block.size() + 1};
      if (has_stacks && code[index].flow == Flow::kCall && code[index].count == 0)
        blocks_.back().seed = kSeedSamplesOfUnseenCall;
    }
    for (size_t index = 0; index < blocks_.size(); ++index) add_edges_from(index);
  }

  void run() {
    for (int round = 0; round < kBalancingRounds; ++round) balance();
    for (const Block& block : blocks_) {
      if (block.count < kLeastSamples * per_sample_) continue;
      for (CountedInstruction& one : block.code) one.count = std::llround(block.count);
    }
  }

 private:
  static constexpr size_t kOutside = ~size_t{0};

  struct Block {
    std::span<CountedInstruction> code;
    double count = 0;
    double seed = kSeedSamples;
    /// It may be left for code that is not one of the blocks.
    bool is_exit = false;
  };
  struct Edge {
    size_t from = 0;
    size_t to = 0;
    double flow = 1;
  };
  using End = size_t Edge::*;
  /// What the edges at one side of a block say.
  struct Estimate {
    double count = 0;
    double lengths = 0;
    double edges = 0;

    double weight() const { return edges == 0 ? 0 : lengths / edges; }
  };

  void add_edges_from(size_t index) {
    const CountedInstruction& last = blocks_[index].code.back();
    const auto link = [&](ElfAddress address) {
      const auto start = [](const Block& block) { return block.code.front().address; };
      const auto found = std::ranges::lower_bound(blocks_, address, {}, start);
      // The first block is entered by calls too, so its count says nothing of a jump to it.
      const bool is_inside =
          found != blocks_.end() && found != blocks_.begin() && start(*found) == address;
      edges_.push_back(
          {index, is_inside ? static_cast<size_t>(found - blocks_.begin()) : kOutside});
      if (!is_inside) blocks_[index].is_exit = true;
    };
    const auto falls_through = [](const Instruction& one) {
      return one.flow != Flow::kJump && one.flow != Flow::kReturn;
    };
    const bool is_gap = index > 0 && !falls_through(blocks_[index - 1].code.back()) &&
                        std::ranges::all_of(blocks_[index].code, &Instruction::is_padding);
    if (falls_through(last) && !is_gap) link(last.end());
    if (last.flow != Flow::kNext && last.flow != Flow::kCall) link(last.target);
  }

  /// Scales the flows so that those which meet at this end add up to that block's count. Returns
  /// what they then say of the blocks at their other ends.
  std::vector<Estimate> fit(End end, End other) {
    std::vector<double> sums(blocks_.size());
    for (const Edge& edge : edges_) {
      if (edge.*end != kOutside) sums[edge.*end] += edge.flow;
    }
    std::vector<Estimate> estimates(blocks_.size());
    for (Edge& edge : edges_) {
      if (edge.*end == kOutside) continue;
      const Block& block = blocks_[edge.*end];
      edge.flow *= (block.count + block.seed * per_sample_) / sums[edge.*end];
      if (edge.*other == kOutside) continue;
      Estimate& estimate = estimates[edge.*other];
      estimate.count += edge.flow;
      estimate.lengths += static_cast<double>(block.code.size());
      estimate.edges += 1;
    }
    return estimates;
  }

  void balance() {
    std::vector<Estimate> leaving;
    std::vector<Estimate> entering;
    for (Edge& edge : edges_) edge.flow = 1;
    for (int round = 0; round < kFittingRounds; ++round) {
      leaving = fit(&Edge::to, &Edge::from);
      entering = fit(&Edge::from, &Edge::to);
    }
    for (size_t index = 0; index < blocks_.size(); ++index) {
      Block& block = blocks_[index];
      const double own = kOwnWeight * static_cast<double>(block.code.size());
      const double in = entering[index].weight();
      const double out = block.is_exit ? 0 : leaving[index].weight();
      block.count = (own * static_cast<double>(block.code.front().count) +
                     in * entering[index].count + out * leaving[index].count) /
                    (own + in + out);
    }
  }

  double per_sample_;
  std::vector<Block> blocks_;
  std::vector<Edge> edges_;
};

}  // namespace

void balance_flow(std::span<CountedInstruction> code, double per_sample, bool has_stacks) {
  BlockFlow(code, per_sample, has_stacks).run();
}

}  // namespace inlinegrind
