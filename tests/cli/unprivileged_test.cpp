#include "support/prelude.h"

namespace test::cli_unprivileged {

TEST_CASE("--record: an unprivileged user gets call stacks") {
  need_perf();
  need_tools({"g++", "setpriv"});
  Workspace workspace;
  if (std::stoi(workspace.must("cat /proc/sys/kernel/perf_event_paranoid")) > 2) {
    skip("this kernel lets only privileged users profile");
  }
  // The workspace and the build directory may be closed to other users.
  const std::string folded = workspace.must(fmt::format(
      R"sh(set -e
    place=$(mktemp -d -p /tmp); trap 'rm -r "$place"' EXIT
    chmod 777 "$place"; cd "$place"
    cp {} inlinegrind; g++ -O2 -g {} -o mandelbrot
    ((EUID != 0)) || as_nobody="setpriv --reuid=65534 --regid=65534 --clear-groups"
    HOME=$place TMPDIR=$place $as_nobody ./inlinegrind --record --weight samples -f folded \
      -- ./mandelbrot 30000)sh",
      quote(program_under_test()), quote(source_dir() / "samples/mandelbrot/mandelbrot.cpp")));
  check_all_work_in(parse_folded(folded), "main;drawMandelbrot");
}

}  // namespace test::cli_unprivileged
