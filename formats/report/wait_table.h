#pragma once

#include <string>

#include "formats/format.h"
#include "formats/report/figures.h"

namespace inlinegrind {

/// Says who waited most and where, if the measured event has any waits. `labels` has a name for
/// each function. Rows under `least` are left out.
void write_wait_table(const WriteContext& context, const Figures& figures,
                      const IdVector<FunctionId, std::string>& labels, Cost least, Screen& screen);

}  // namespace inlinegrind
