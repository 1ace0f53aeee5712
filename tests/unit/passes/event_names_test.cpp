#include <doctest/doctest.h>

#include <ostream>

#include "passes/events/events.h"

namespace inlinegrind::event_names_test {

TEST_CASE("event names: precision, sampling terms and the CPU's prefix do not change a meaning") {
  for (const std::string_view name : {"cpu-clock:ppp", "task-clock", "task-clock:uhppp",
                                      "cpu-clock/freq=99/", "cpu-clock/period=5/u"}) {
    CHECK(meaning_of(name).name == "cpu-clock");
  }
  for (const std::string_view name :
       {"cycles:P", "cpu/cycles/P", "cpu/cpu-cycles,period=9/", "cpu/cycles:Pu/", "cycles:uk"}) {
    CHECK(meaning_of(name).name == "cycles");
  }
  CHECK(meaning_of("cpu/cycles/Pu").is_user_only);
  CHECK(meaning_of("cpu-clock:uhppp").is_user_only);
  CHECK_FALSE(meaning_of("cycles:uk").is_user_only);
  CHECK_FALSE(meaning_of("cycles:ppp").is_user_only);
}

TEST_CASE("event names: what counts something else keeps a meaning of its own") {
  for (const std::string_view name : {"cycles:k", "cycles:G", "cpu_atom/cycles/", "ref-cycles",
                                      "cpu/cycles,cmask=1/", "cycles:begin"}) {
    CHECK(meaning_of(name).name != "cycles");
  }
  CHECK(meaning_of("sched:sched_switch").name == "sched:sched_switch");
}

}  // namespace inlinegrind::event_names_test
