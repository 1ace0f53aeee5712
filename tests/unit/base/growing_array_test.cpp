#include "base/containers/growing_array.h"

#include <doctest/doctest.h>

#include "unit/random.h"

namespace inlinegrind::growing_array_test {

TEST_CASE("growing array: holds what a vector does, through growing, shrinking and copying") {
  test::Random random(1);
  GrowingArray<uint64_t> array(3, 7);
  std::vector<uint64_t> model(3, 7);
  for (uint64_t step = 1; step < 2000; ++step) {
    if (random.one_in(20)) {
      model.resize(random.between(1, 2 * model.size()));
      array.resize(model.size());
    } else if (random.one_in(20)) {
      array = GrowingArray(array);
    } else if (random.one_in(2)) {
      array.push_back(array[0]);
      model.push_back(model[0]);
    } else {
      const size_t index = random.below(model.size());
      array[index] = model[index] = step;
    }
    REQUIRE(std::ranges::equal(array, model));
  }
}

}  // namespace inlinegrind::growing_array_test
