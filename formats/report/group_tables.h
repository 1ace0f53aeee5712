#pragma once

#include <string>
#include <string_view>

#include "formats/format.h"
#include "formats/report/screen.h"
#include "views/groups.h"

namespace inlinegrind {

/// The report's tables by thread, process, module and input.
class GroupTables {
 public:
  /// `labels` has a name for each function. Spreads under `least` are left out, and so are such
  /// groups after the first 25.
  GroupTables(const WriteContext& context, const Figures& figures,
              const IdVector<FunctionId, std::string>& labels, Cost least, Screen& screen);

  void write(Grouping grouping);
  /// For several inputs, or else several threads, says how uneven they are.
  void write_summary();

 private:
  void write_groups(Grouping grouping, std::span<const Group> groups);
  void write_spreads(std::string_view title, std::span<const Spread> spreads,
                     std::span<const Group> groups);

  const Profile& profile_;
  Measure measure_;
  const Figures& figures_;
  const IdVector<FunctionId, std::string>& labels_;
  Cost least_;
  Screen& screen_;
};

}  // namespace inlinegrind
