#include "formats/html/heap_curves.h"

namespace inlinegrind {

Json heap_curves_json(const Profile& profile) {
  return json_list(profile.heap.curves, [](const HeapCurve& curve) {
    return json_object({{"input", curve.input},
                        {"clock", curve.clock},
                        {"times", json_list(curve.points(), &HeapCurve::Point::time)},
                        {"bytes", json_list(curve.points(), &HeapCurve::Point::bytes)}});
  });
}

}  // namespace inlinegrind
