#include "support/tolls_program.h"

#include "support/needs.h"
#include "support/recording.h"

namespace test {

void build_tolls(Workspace& workspace, const std::string& compiler) {
  need_tools({words(compiler).front()});
  compile(workspace, compiler, "tolls.cpp", "tolls");
}

void simulate_tolls(Workspace& workspace, const std::string& options) {
  need_tools({"valgrind"});
  workspace.must("valgrind -q --tool=callgrind --callgrind-out-file=valgrind.cg " + options +
                 " ./tolls 10000");
}

}  // namespace test
