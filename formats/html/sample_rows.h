#pragma once

#include "formats/html/json_text.h"
#include "views/measure.h"
#include "views/place_tree.h"

namespace inlinegrind {

/// The page's samples: one row for each node of the tree and thread. They are what its script adds
/// up when the selection changes.
class SampleRows {
 public:
  /// Threads are ordered by their cost under `measure`.
  SampleRows(const Profile& profile, const PlaceTree& tree, const Measure& measure);

  Json threads_json() const;
  Json rows_json() const;
  /// One for each row.
  Json costs_json(EventId event) const;
  /// Each row's costs by bucket of time. Null unless all of the event's cost has a time.
  Json moments_json(EventId event) const;

 private:
  using ThreadId = Id<struct ThreadTag>;
  using RowId = Id<struct RowTag>;

  struct Row {
    PlaceNodeId node;
    ThreadId thread;

    auto key() const { return std::tie(node, thread); }
    bool operator==(const Row&) const = default;
  };

  IdVector<LabelsId, ThreadId> number_threads(const Measure& measure);

  const Profile& profile_;
  IdVector<ThreadId, Labels> threads_;
  Interner<RowId, Row> rows_;
  IdVector<SampleId, RowId> row_of_;
};

}  // namespace inlinegrind
