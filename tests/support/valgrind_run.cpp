#include "support/valgrind_run.h"

#include "support/needs.h"
#include "support/recording.h"

namespace test {

Callgrind profile_two_halves(Workspace& workspace, const std::string& options,
                             const std::string& compiler) {
  need_tools({"valgrind"});
  compile(workspace, compiler, "two_halves.c", "halves");
  workspace.must("valgrind -q --tool=callgrind --callgrind-out-file=valgrind.cg " + options +
                 " ./halves");
  return parse_callgrind(workspace.read("valgrind.cg"));
}

std::string without_suffix(const std::string& name) { return name.substr(0, name.find(" [")); }

}  // namespace test
