#include "support/prelude.h"

// PowerShell's `>` writes UTF-16 with a byte-order mark.
namespace test::cli_utf16 {

// Characters of two, three and four bytes in UTF-8. The last is a surrogate pair in UTF-16.
const std::string kName = "größe_函_\U0001d453";

void write_utf16(Workspace& workspace, const std::string& text, const std::string& byte_order) {
  need_tools({"iconv"});
  workspace.write("utf8", "\ufeff" + replace_all(text, "\n", "\r\n"));
  workspace.must("iconv -f UTF-8 -t UTF-16" + byte_order + " utf8 >input");
}

TEST_CASE("UTF-16: each text format is read in either byte order") {
  const Strings texts = {
      fmt::format("main 1 1.0: 7 cycles:\n\t10 {} (/opt/demo)\n\n", kName),
      fmt::format("main;{} 7\n", kName),
      fmt::format("events: Ir\nfn=main\ncfn={0}\ncalls=1 1\n1 7\nfn={0}\n1 7\n", kName),
      fmt::format(R"(<profile version="1"><sample_type type="cycles" unit="count"/>
        <function id="1" name="{}"/><function id="2" name="main"/>
        <location id="1"><line function_id="1"/><line function_id="2"/></location>
        <sample location_ids="1" values="7"/></profile>)",
                  kName)};
  Workspace workspace;
  for (const std::string& text : texts) {
    for (const std::string byte_order : {"LE", "BE"}) {
      INFO(byte_order, " ", text);
      write_utf16(workspace, text, byte_order);
      CHECK(workspace.convert("-f folded input") == "main;" + kName + " 7\n");
    }
  }
}

TEST_CASE("UTF-16: surrogate pairs may straddle blocks, also of a compressed pipe") {
  Workspace workspace;
  // Behind the mark and these 8 characters, a pair spans every multiple of 4 bytes.
  const std::string name = replace_all(std::string(100000, 'x'), "x", "\U0001d453");
  write_utf16(workspace, "a 1\nmn;" + name + " 7\n", "LE");
  const std::string expected = "a 1\nmn;" + name + " 7\n";
  CHECK((workspace.convert("-f folded input") == expected));
  CHECK((workspace.must("gzip <input | inlinegrind -f folded -") == expected));
}

TEST_CASE("UTF-16: half a surrogate pair is refused with the cause") {
  Workspace workspace;
  workspace.write("input", Bytes().u16(0xfeff).u16('f').u16(0xdc00).u16(' ').u16('7').str());
  const Result result = workspace.inlinegrind("-f folded input");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "error: input: the text starts as UTF-16 but is not");
}

}  // namespace test::cli_utf16
