#include "replay/process/tasks.h"

#include <doctest/doctest.h>

#include "views/groups.h"

namespace inlinegrind::tasks_test {

TEST_CASE("tasks: the names in a process's arguments pass to its children, and end at an exec") {
  Profile profile;
  Diagnostics diagnostics;
  WorkerPool pool(1);
  BinaryStore binaries(false, {}, pool, diagnostics);
  Tasks tasks(profile, binaries, diagnostics);
  const auto label = [&](int32_t pid, int32_t tid) {
    return thread_label(profile, profile.labels[tasks.thread(pid, tid).labels]);
  };

  tasks.rename(7, 7, "gcc", true);
  CHECK(label(7, 7) == "gcc");
  tasks.name_arguments(7, "a.c");
  CHECK(label(7, 7) == "gcc a.c");
  tasks.fork(7, 8, 7, 7, false, 1);
  tasks.fork(9, 9, 7, 7, false, 2);
  CHECK(label(7, 8) == "gcc a.c");
  CHECK(label(9, 9) == "gcc a.c");
  tasks.rename(9, 9, "as", true);
  CHECK(label(9, 9) == "as");
  tasks.name_arguments(9, "a.s");
  CHECK(label(9, 9) == "as a.s");
  CHECK(label(7, 7) == "gcc a.c");
}

}  // namespace inlinegrind::tasks_test
