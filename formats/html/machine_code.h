// The machine code that goes into the page: that of the hottest functions, within a budget.
#pragma once

#include <functional>
#include <set>

#include "formats/common/json.h"
#include "formats/format.h"
#include "views/function_totals.h"
#include "views/listing.h"

namespace inlinegrind {

using InstructionNumber = Id<struct InstructionNumberTag>;

/// It holds no costs. The page's tree keeps the addresses of these instructions, so the script sums
/// their costs for any selection.
class MachineCode {
 public:
  /// Holds none.
  MachineCode() = default;
  /// `totals` are those of the context's measure, without a baseline.
  MachineCode(const WriteContext& context, const FunctionTotals& totals, const OwnCode& own);

  /// Null if the page does not list it.
  InstructionNumber instruction_at(LocationId location) const {
    return location && location.index() < at_location_.size() ? at_location_[location]
                                                              : InstructionNumber();
  }
  /// The base names of the modules that the code is from.
  const std::set<std::string>& modules() const { return modules_; }

  /// `number_of_line` gives the page's number for a line of a file.
  Json json(const std::function<int64_t(const std::string&, uint32_t)>& number_of_line) const;

 private:
  using ChainId = Id<struct ChainTag>;
  using ByAddress =
      absl::flat_hash_map<std::tuple<FunctionId, ModuleId, uint64_t>, InstructionNumber>;

  /// One frame of an instruction's chain of inlined functions. The outermost has no name.
  struct Link {
    ChainId outer;
    std::string name;
    std::string path;
    uint32_t line = 0;

    auto key() const { return std::tie(outer, name, path, line); }
    bool operator==(const Link&) const = default;
  };
  struct Row {
    /// From the start of its symbol.
    uint64_t offset = 0;
    std::string assembly;
    ChainId chain;
    /// Where it jumps to, if that is in the same symbol.
    InstructionNumber target;
    /// How often the jump was taken, where the input counts that.
    std::string remark;
  };

  void add(const Profile& profile, FunctionId function, const ListedSymbol& symbol);
  ChainId chain_of(const ListedInstruction& instruction);

  std::vector<Json> symbols_;
  IdVector<InstructionNumber, Row> rows_;
  Interner<ChainId, Link> links_;
  std::set<std::string> modules_;
  /// Valgrind makes several functions of one symbol, and each gets a listing with its own costs.
  ByAddress at_address_;
  ByAddress at_return_address_;
  IdVector<LocationId, InstructionNumber> at_location_;
};

}  // namespace inlinegrind
