#pragma once

#include "formats/common/json.h"
#include "model/profile.h"

namespace inlinegrind {

/// The heap's size over time, for each input that tells it. `HeapCurve` in
/// script/panels/heap_chart.mjs describes the shape.
Json heap_curves_json(const Profile& profile);

}  // namespace inlinegrind
