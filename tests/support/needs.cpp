#include "support/needs.h"

#include <sys/utsname.h>

#include <cstdlib>
#include <stdexcept>

#include "support/workspace.h"

namespace test {
namespace {

unsigned& skips_so_far() {
  static unsigned count = 0;
  return count;
}

std::string environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_on_path(std::string_view name) {
  for (const std::filesystem::path directory : split(environment_variable("PATH"), ':')) {
    std::error_code unreadable;
    if (std::filesystem::exists(directory / name, unreadable)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void skip(const std::string& reason) {
  if (environment_variable("CI") == "true") {
    throw std::runtime_error("CI may not skip a test: " + reason);
  }
  ++skips_so_far();
  throw std::runtime_error("SKIPPED: " + reason);
}

unsigned skip_count() { return skips_so_far(); }

void need_tools(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (!is_on_path(name)) {
      skip(std::string(name) + " is not installed");
    }
  }
}

void need_file(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) {
    skip(path.string() + " does not exist");
  }
}

void need_x86_64() {
  utsname system{};
  if (uname(&system) != 0 || std::string_view(&system.machine[0]) != "x86_64") {
    skip("this is not an x86-64 machine");
  }
}

void need_i386() {
  static const Result probe =
      Workspace().run("echo 'int main(void) {}' | " + kGcc32 + " -x c - && ./a.out");
  if (probe.status != 0) {
    skip("i386 programs cannot be built or run here: " + probe.err);
  }
}

void need_perf() {
  need_tools({"perf"});
  static const Result probe = Workspace().run("perf stat -e cpu-clock:u true");
  if (probe.status != 0) {
    skip("perf cannot open events here: " + probe.err);
  }
}

std::filesystem::path need_corpus(std::string_view relative_path) {
  const std::string corpus = environment_variable("INLINEGRIND_CORPUS");
  if (corpus.empty()) {
    skip("INLINEGRIND_CORPUS is not set");
  }
  std::filesystem::path path = std::filesystem::absolute(corpus) / relative_path;
  need_file(path);
  return path;
}

std::string need_flamegraph() {
  if (is_on_path("flamegraph.pl")) {
    return "flamegraph.pl";
  }
  const std::string found = trim(
      Workspace().run("dpkg -L libdevel-nytprof-perl | grep '/flamegraph.pl$' | head -n 1").out);
  if (found.empty()) {
    skip("flamegraph.pl is not installed");
  }
  return "perl " + quote(found);
}

}  // namespace test
