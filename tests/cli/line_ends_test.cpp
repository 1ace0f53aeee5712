#include "support/prelude.h"

namespace test::cli_line_ends {

TEST_CASE("text whose lines end in CR alone is refused with the cause") {
  Workspace workspace;
  for (const char* text :
       {"app 1 1.0: 7 cycles:\r\t10 f (/app)\r\t20 main (/app)\r", "main;f 3\rmain 2\r",
        "# callgrind format\revents: Ir\rfn=main\r1 5\r"}) {
    workspace.write("input", text);
    const Result result = workspace.inlinegrind("-f folded input");
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, "CR alone");
  }
}

}  // namespace test::cli_line_ends
