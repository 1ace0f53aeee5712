// Turns the rows of a Firefox profile's table of stacks into the profile's stacks.
#pragma once

#include <vector>

#include "formats/firefox/libraries.h"
#include "formats/firefox/tables.h"

namespace inlinegrind::firefox {

class Stacks {
 public:
  /// `strings` and `sources` may be shared where the other tables are not. All must outlive this.
  Stacks(const CodeTables& tables, const std::vector<std::string>& strings, const Table& sources,
         Libraries& libraries, TreeImport& import, Profile& profile);

  size_t size() const { return rows_.size(); }
  /// The stack of a sample that has this row.
  StackId of_sample(size_t row) {
    if (!rows_[row].as_leaf) rows_[row].as_leaf = stack_at(row, false);
    return rows_[row].as_leaf;
  }

 private:
  /// A row of the table of frames: an address that is still to be resolved, or else a function.
  struct Place {
    std::optional<uint64_t> address;
    /// With one, the address counts from its base.
    std::optional<size_t> library;
    Function function;
    uint32_t line = 0;
    bool is_inlined = false;
    /// It stands for the whole thread, and so is on no stack but its own.
    bool is_root = false;
    LocationId as_leaf;
    LocationId as_caller;
  };
  struct Row {
    uint32_t place = 0;
    /// The machine-level callers.
    StackId above;
    /// Only for an inlined function with a name: its frame, with those that it is inlined into.
    FrameId inlined;
    StackId as_leaf;
    StackId as_caller;
  };

  void add_gecko_places();
  void add_processed_places(const Table& sources);
  void add_rows();
  std::string_view string_in(const Column& column, size_t row) const;
  FrameId frame_at(size_t row);
  StackId stack_at(size_t row, bool is_caller);

  const CodeTables& tables_;
  const std::vector<std::string>& strings_;
  Libraries& libraries_;
  TreeImport& import_;
  Profile& profile_;
  /// The processed format moves each return address back by one, into its call.
  bool has_return_addresses_;
  std::vector<Place> places_;
  std::vector<Row> rows_;
};

}  // namespace inlinegrind::firefox
