// What the page shows is tested in a browser, under tests/browser.
#include "support/prelude.h"

namespace test::html_writer {

std::string data_of(Workspace& workspace, const std::string& arguments) {
  return workspace.convert("-f html -o - " + arguments +
                           R"( | grep -oP 'id="data">\K[^<]*' | base64 -d | gunzip)");
}

TEST_CASE("html: the ending chooses a page, and --open gives it to the browser") {
  Workspace workspace;
  workspace.write("in", "main;work 7\n");
  workspace.must(workspace.with_tool("xdg-open", "cp \"$1\" opened") +
                 "DISPLAY=:none inlinegrind --open -o a.html in");
  CHECK(workspace.read("opened").starts_with("<!doctype html>"));
  CHECK(workspace.read(trim(workspace.convert("-f html in"))) == workspace.read("a.html"));
  CHECK(workspace.convert("-f callgrind -o b.html in && cat b.html").starts_with("# callgrind"));
}

TEST_CASE("html: a page holds nothing of what was filtered out, and no source on request") {
  Workspace workspace;
  workspace.write("kept.c", "kept text\n");
  workspace.write("secret.c", "secret text\n");
  workspace.write("in.xml", R"(<profile version="1"><sample_type type="samples" unit="count"/>
    <function id="1" name="kept" filename="kept.c"/>
    <function id="2" name="secret" filename="secret.c"/>
    <location id="1"><line function_id="1" line="1"/></location>
    <location id="2"><line function_id="2" line="1"/></location>
    <sample location_ids="1" values="5"/><sample location_ids="2" values="5"/></profile>)");
  CHECK_CONTAINS(data_of(workspace, "in.xml"), "secret text");
  const std::string filtered = data_of(workspace, "--focus kept in.xml");
  CHECK_CONTAINS(filtered, "kept text");
  CHECK_LACKS(filtered, "secret");
  CHECK_LACKS(data_of(workspace, "--no-source in.xml"), "kept text");
}

TEST_CASE("html: the page is the same for any job count") {
  Workspace workspace;
  const std::string input = quote(source_dir() / "samples/mandelbrot/mandelbrot.perf.txt");
  CHECK(data_of(workspace, "-j1 " + input) == data_of(workspace, "-j4 " + input));
}

}  // namespace test::html_writer
