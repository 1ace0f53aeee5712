#include "support/live_program.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "support/needs.h"
#include "support/recording.h"

namespace test {

LiveProgram::LiveProgram(const std::string& flags) {
  need_perf();
  need_x86_64();
  need_tools({"setpriv", "pkill"});
  compile(*this, "gcc -O2 -g -pthread " + flags, "recorded.c", "app", "-ldl");
  must("mkdir -m 777 tmp; chmod 777 .; chmod 755 ..");
}

Result LiveProgram::script(const std::string& commands) {
  return run(R"sh(
    export TMPDIR=$PWD/tmp
    await() {
      for _ in $(seq 3000); do "$@" && return; sleep 0.02; done
      echo "waited in vain for: $*" >&2; exit 99
    }
    serve() {
      rm -f ready; ./app "$@" & server=$!
      trap 'pkill -KILL -P $server; kill -KILL $server' EXIT
    }
    asleep() { [ -e ready ] && ! cut -d' ' -f3 /proc/$server/task/*/stat | grep -qv S; }
    as_nobody() {
      # The build directory may be closed to other users.
      [ -e bin ] || { mkdir bin; cp "$(command -v inlinegrind)" bin/; }
      local drop=()
      ((EUID != 0)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
      PATH=$PWD/bin:$PATH "${drop[@]}" env "$@"
    }
    )sh" + commands);
}

Result LiveProgram::record(const std::string& options, const std::string& mode) {
  Result result =
      script(fmt::format("inlinegrind --record {} -o out.pb.gz -- ./app {}", options, mode));
  INFO(result.err);
  REQUIRE(result.status == 0);
  return result;
}

Folded LiveProgram::stacks(const std::string& options) {
  return to_folded(*this, options + " out.pb.gz");
}

void LiveProgram::check_time(std::string_view chain, double millis) {
  constexpr double kMillisecond = 1e6;
  // The built-in sampler lets no sample stand for more, however busy the machine is.
  constexpr double kLongestSample = 50;
  const Folded folded = stacks();
  const double found = static_cast<double>(folded.inclusive(chain)) / kMillisecond;
  INFO(chain, " has ", found, " ms in\n", folded.text());
  CHECK(std::abs(found - millis) < millis / 10 + kLongestSample);
}

}  // namespace test
