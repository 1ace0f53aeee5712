#include "support/chain_program.h"
#include "support/listing.h"
#include "support/prelude.h"

namespace test::source_writer {

// The words of the row that shows `text`, up to its line number.
Strings figures_before(const std::string& listing, const std::string& text) {
  for (const std::string& row : lines(listing)) {
    if (contains(row, text)) {
      return words(row.substr(0, row.find(text)));
    }
  }
  return {};
}

// Each frame is "function file:line", innermost first.
std::string sample(int period, const Strings& frames) {
  std::string text = fmt::format("demo 1 1.0: {} cycles:\n", period);
  for (const std::string& frame : frames) {
    text += fmt::format("\t10 {} (/opt/demo)\n  {}\n", words(frame).at(0), words(frame).at(1));
  }
  return text + "\n";
}

void write_example(Workspace& workspace) {
  workspace.must("seq -f 'app line %g;' 40 >app.c; seq -f 'util line %g;' 9 >util.h");
  workspace.write(
      "in.txt", sample(600, {"helper util.h:2", "main app.c:30"}) + sample(95, {"main app.c:30"}) +
                    sample(200, {"walk app.c:5", "walk app.c:6", "walk app.c:6", "main app.c:31"}) +
                    sample(5, {"main app.c:20"}) + sample(60, {"read gone.c:7", "main app.c:31"}) +
                    sample(40, {"poll ??:0", "main app.c:31"}));
}

TEST_CASE("source: a line has its own cost, and that of all it calls once") {
  Workspace workspace;
  write_example(workspace);
  const std::string listing = workspace.convert("-f source in.txt");
  INFO(listing);
  CHECK(figures_before(listing, "app line 30;") == Strings{"95", "9.5%", "695", "69.5%", "30"});
  CHECK(figures_before(listing, "app line 31;") == Strings{"300", "30.0%", "31"});
  CHECK(figures_before(listing, "app line 6;") == Strings{"200", "20.0%", "6"});
  CHECK(figures_before(listing, "util line 2;") == Strings{"600", "60.0%", "600", "60.0%", "2"});
  CHECK(figures_before(listing, "app line 33;") == Strings{"33"});
  CHECK(listing.find("== app.c") < listing.find("== util.h"));
  CHECK(listing.find("== util.h") < listing.find("== gone.c (not at hand"));
  CHECK_CONTAINS(listing, "4.0% of self cost is in code without lines");

  CHECK_LACKS(listing, "app line 20;");
  CHECK_CONTAINS(workspace.convert("-f source --limit 0.1 in.txt"), "app line 20;");
}

TEST_CASE("source: a comparison shows changes, and a profile without lines is refused") {
  Workspace workspace;
  write_example(workspace);
  workspace.write("after.txt", replace_all(workspace.read("in.txt"), " 600 ", " 850 "));
  CHECK(figures_before(workspace.convert("-f source --base in.txt after.txt"), "app line 30;") ==
        Strings{"+250", "+25.0%", "30"});
  workspace.write("in.folded", "main;f 1\n");
  const Result result = workspace.inlinegrind("-f source in.folded");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "no source lines");
}

TEST_CASE("source: inlined code shows on the line that calls it") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  construct_chain_recording(workspace, addresses);
  const std::string listing = workspace.convert("-f source");
  INFO(listing);
  const Strings text = lines(workspace.read("chain.cpp"));
  const auto chains = llvm_symbolize(workspace, "chain", {addresses.hot, addresses.call});
  for (const auto& chain : chains) {
    for (const SourceFrame& frame : chain.second) {
      const bool is_leaf = &frame == chains.at(addresses.hot).data();
      CHECK(figures_before(listing, fmt::format("{}  {}", frame.line, text.at(frame.line - 1))) ==
            (is_leaf ? Strings{"1", "100.0%", "1", "100.0%"} : Strings{"1", "100.0%"}));
    }
  }
}

}  // namespace test::source_writer
