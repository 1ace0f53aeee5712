#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::xml_reader {

const std::string kProfile = R"(<?xml version="1.0" encoding="UTF-8"?>
<!-- Not written by inlinegrind. -->
<profile version="1">
  <sample_type type="cycles" unit="count"/>
  <function id="7" name="main" filename="a.c"/>
  <function id='9' name="less&lt;int&#62;" filename="a.h"/>
  <location id="4"><line function_id="9" line="3"/><line function_id="7" line="20"/></location>
  <sample location_ids="4" values="5"><label key="tenant" str="blue"/></sample>
</profile>
)";

TEST_CASE("XML reader: another writer's spelling, inline lines and labels") {
  Workspace workspace;
  workspace.write("in", kProfile);
  CHECK(to_folded(workspace, "--mark-inlines in").text() == "main;less<int>_[i] 5\n");
  CHECK(to_xml(workspace, "in").samples.at(0).labels.at("tenant") == "blue");
}

TEST_CASE("XML reader: addresses that had no names are resolved once the binary is there") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("--no-binaries -o bare.xml -o bare.pprof");
  CHECK_LACKS(workspace.read("bare.xml"), "geo::");
  CHECK(to_folded(workspace, "bare.xml").self(kChain) == 1);
  CHECK(to_folded(workspace, "bare.pprof").self(kChain) == 1);
}

TEST_CASE("XML reader: bad input gives status 1 and names the place and the cause") {
  struct Damage {
    std::string from, to, error;
  };
  for (const Damage& damage : std::vector<Damage>{
           {"</profile>", "", "line 9: the XML is damaged or cut short"},
           {"profile", "svg", "line 3: unknown format: the XML's root is <svg>"},
           {"version=\"1\"", "version=\"99\"", "line 3: the XML has version 99"},
           {"location_ids=\"4\"", "location_ids=\"5\"",
            "line 8: location 5 is used but not defined"},
           {"function_id=\"9\"", "function_id=\"8\"", "line 8: function 8 is used but not defined"},
           {"values=\"5\"", "values=\"5 6\"", "line 8: a sample has 2 values"},
           {"values=\"5\"", "values=\"five\"", "line 8: \"five\" in values is not a number"},
           {"values=\"5\"", "values=\"99999999999999999999999\"",
            "line 8: \"99999999999999999999999\" in values is not a number in range"}}) {
    Workspace workspace;
    workspace.write("bad.xml", replace_all(kProfile, damage.from, damage.to));
    const Result result = workspace.inlinegrind("-f folded bad.xml");
    CHECK(result.status == 1);
    CHECK(result.out == "");
    CHECK_CONTAINS(result.err, "error: bad.xml: " + damage.error);
  }
}

TEST_CASE("XML reader: entities are not fetched") {
  Workspace workspace;
  workspace.write("other.txt", "contents of another file");
  const std::string doctype = R"(<!DOCTYPE profile [<!ENTITY e SYSTEM "other.txt">]><profile )";
  workspace.write("in.xml",
                  replace_all(replace_all(kProfile, "<profile ", doctype), "main", "&e;"));
  CHECK(to_callgrind(workspace, "in.xml").function("&e;").inclusive() == 5);
}

}  // namespace test::xml_reader
