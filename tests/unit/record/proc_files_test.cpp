#include "record/proc/proc_files.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include "record/proc/interrupted_calls.h"

namespace inlinegrind::proc_files_test {

TEST_CASE("proc files: a name cannot pass for the fields after it") {
  // The fields are numbered as in proc(5), and each holds its number.
  std::string line = "7 (a) Z 1 (b) S";
  for (int field = 4; field <= 52; ++field) line += fmt::format(" {}", field);
  const TaskStat stat = TaskStat::parse(line + "\n").value();
  const uint64_t tick = 1000 * kMillisecond / ::sysconf(_SC_CLK_TCK);
  CHECK(stat.name == "a) Z 1 (b");
  CHECK(stat.state == 'S');
  CHECK(stat.parent == 4);
  CHECK(stat.own.system == 15 * tick);
  CHECK(stat.of_reaped_children.user == 16 * tick);
  CHECK(stat.threads == 20);
  CHECK(stat.stack_start == 28);
  CHECK_FALSE(TaskStat::parse(""));
}

TEST_CASE("proc files: a blocked call, a fault and a running thread are told apart") {
  const BlockedCall polls =
      BlockedCall::parse("232 0x3 0x7ffd10 0x1 0xffffffff 0x0 0x0 0x7ffd00 0x7f0012\n").value();
  CHECK(polls.stack_pointer == 0x7ffd00);
  CHECK(polls.program_counter == 0x7f0012);
  CHECK(is_safe_to_stop(polls.call));
  SystemCall with_timeout = polls.call;
  with_timeout.arguments[3] = 5000;
  CHECK_FALSE(is_safe_to_stop(with_timeout));
  CHECK(BlockedCall::parse("-1 0x7ffd00 0x401000\n").value().program_counter == 0x401000);
  CHECK_FALSE(BlockedCall::parse("running\n"));
}

}  // namespace inlinegrind::proc_files_test
