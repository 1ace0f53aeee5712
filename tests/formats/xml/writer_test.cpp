#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/viewers.h"

namespace test::xml_writer {

TEST_CASE("XML output: holds sample types and labels and mappings and inline lines") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  PerfDataBuilder builder({{.name = "cpu-clock", .type = PERF_TYPE_SOFTWARE}});
  builder.comm("worker");
  builder.map_binary(workspace, "chain");
  builder.sample(addresses.sample(250));
  workspace.write("perf.data", builder.file());
  workspace.convert("-o out.xml");
  check_matches_schema(workspace, "out.xml");
  CHECK(trim(workspace.must("xmllint --xpath 'string(/profile/@version)' out.xml")) == "1");

  const XmlProfile profile = parse_xml(workspace.read("out.xml"));
  CHECK(profile.types() == Strings{"cpu-clock", "cpu-clock_samples"});
  CHECK(profile.sample_types[0].unit == "nanoseconds");
  REQUIRE(profile.samples.size() == 1);
  const XmlProfile::Sample& sample = profile.samples[0];
  CHECK(sample.values == std::vector<std::int64_t>{250, 1});
  CHECK(sample.labels.at("thread") == "worker");
  CHECK(sample.labels.at("pid") == std::to_string(kTestPid));
  CHECK(sample.labels.at("tid") == std::to_string(kTestPid));

  REQUIRE(sample.location_ids.size() == 2);
  const XmlProfile::Location& leaf = profile.locations.at(sample.location_ids[0]);
  CHECK(leaf.address == addresses.hot);
  CHECK(profile.locations.at(sample.location_ids[1]).address == addresses.call);
  CHECK(profile.mappings.at(leaf.mapping_id).filename == workspace.path("chain"));
  CHECK(profile.mappings.at(leaf.mapping_id).build_id == build_id_of(workspace, "chain"));

  REQUIRE(leaf.lines.size() == 2);
  const auto source = test_program("chain.cpp");
  CHECK(leaf.lines[0].line == line_of(source, "the hot line"));
  CHECK(leaf.lines[1].line == line_of(source, "calls spin"));
  const XmlProfile::Function& work = profile.functions.at(leaf.lines[1].function_id);
  CHECK(work.name.starts_with("geo::work"));
  CHECK(work.system_name == "_ZN3geo4workEl");
  CHECK(work.filename == workspace.path("chain.cpp"));
  CHECK(work.start_line == line_of(source, "long work("));
}

TEST_CASE("XML output: is well-formed whatever bytes a name holds") {
  Workspace workspace;
  const std::string markup = "RegExp:[<&\"']]>";
  const std::string unicode = "gr\xc3\xb6\xc3\x9f\x65";
  // A control character, a stray byte, an overlong form, a surrogate, U+FFFE, a cut-off sequence.
  const Strings bad = {"a\x01z",         "a\xffz",         "a\xc0\x80z",
                       "a\xed\xa0\x80z", "a\xef\xbf\xbez", "a\xe2\x82"};
  std::string text = "t\x02<\xfe 1 1.0: 7 cy&les:\n\t10 " + markup + " (/opt/\xff&)\n\t20 " +
                     unicode + " (/opt/demo)\n";
  unsigned address = 0x100;
  for (const std::string& name : bad) {
    text += fmt::format("\t{:x} {} (/opt/demo)\n", address++, name);
  }
  workspace.write("in.txt", text);
  workspace.convert("-o out.xml in.txt");
  check_matches_schema(workspace, "out.xml");

  std::set<std::string> names;
  for (const auto& [id, function] : parse_xml(workspace.read("out.xml")).functions) {
    names.insert(function.name);
  }
  CHECK(names.size() == bad.size() + 2);
  CHECK(names.contains(markup));
  CHECK(names.contains(unicode));
  CHECK(names.contains("a\\x01z"));
}

}  // namespace test::xml_writer
