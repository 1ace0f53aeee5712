#include "support/chain_program.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/viewers.h"

namespace test::pprof_reader {

// Fields of profile.proto's Profile.
enum Field : std::uint8_t { kSampleType = 1, kSample, kMapping, kLocation, kFunction, kString };

// A profile with strings 1 to 4 and the sample type cycles/count.
Message profile_with(const std::string& third, const std::string& fourth) {
  Message profile;
  profile.message(kSampleType, Message().number(1, 1).number(2, 2));
  for (const std::string& text : Strings{"", "cycles", "count", third, fourth}) {
    profile.bytes(kString, text);
  }
  return profile;
}

// gperftools' words: a header, the records, a trailer, and then the text of /proc/self/maps.
std::string gperftools_profile(const std::vector<std::uint64_t>& records, const std::string& maps,
                               bool is_64_bit = true, bool big_endian = false) {
  Bytes out(big_endian);
  const auto add = [&](const std::vector<std::uint64_t>& words) {
    for (const std::uint64_t word : words) {
      is_64_bit ? out.u64(word) : out.u32(word);
    }
  };
  add({0, 3, 0, 10000, 0});
  add(records);
  add({0, 1, 0});
  return out.raw(maps).str();
}

TEST_CASE("pprof reader: unpacked numbers, sparse ids, inline lines and unknown fields") {
  Message profile = profile_with("host", "inlined");
  profile.message(kSample, Message().number(1, 1ULL << 40U).number(2, 7).bytes(99, "ignored"));
  profile.message(kLocation, Message()
                                 .number(1, 1ULL << 40U)
                                 .message(4, Message().number(1, 900).number(2, 12))
                                 .message(4, Message().number(1, 800).number(2, 34)));
  profile.message(kFunction, Message().number(1, 800).number(2, 3));
  profile.message(kFunction, Message().number(1, 900).number(2, 4)).number(77, 1);
  Workspace workspace;
  workspace.write("plain", profile.str());
  workspace.must("gzip <plain >packed");
  for (const std::string name : {"plain", "packed"}) {
    CHECK(to_folded(workspace, "--mark-inlines " + name).text() == "host;inlined_[i] 7\n");
  }
  CHECK(to_callgrind(workspace, "plain").calls("host", "inlined").at(0).at.line == 34);
}

// One sample in `host` at line 12, column 34, in code that is folded.
Message folded_sample() {
  Message profile = profile_with("host", "unused");
  profile.message(kSample, Message().number(1, 1).number(2, 7));
  profile.message(kLocation, Message()
                                 .number(1, 1)
                                 .message(4, Message().number(1, 1).number(2, 12).number(3, 34))
                                 .number(5, 1));
  return profile.message(kFunction, Message().number(1, 1).number(2, 3));
}

TEST_CASE("pprof reader: columns and the mark of folded code survive XML and pprof") {
  Workspace workspace;
  workspace.write("in.pprof", folded_sample().str());
  workspace.must(
      "inlinegrind in.pprof -f xml | inlinegrind - -o out.pprof && inlinegrind out.pprof -o "
      "out.xml");
  check_matches_schema(workspace, "out.xml");
  CHECK(trim(workspace.must("xmllint --xpath 'string(//line/@column)' out.xml")) == "34");
  CHECK_CONTAINS(go_pprof(workspace, "-raw out.pprof"), "[F] host :12");
}

TEST_CASE("pprof reader: a merge has the time, duration and period that pprof's own has") {
  constexpr std::uint64_t kSecond = 1'000'000'000;
  Workspace workspace;
  for (const std::uint64_t number : {1, 2}) {
    Message profile = folded_sample().message(11, Message().number(1, 1).number(2, 2));
    profile.number(9, number * 1000 * kSecond).number(10, number * kSecond).number(12, number * 5);
    workspace.write(fmt::format("{}.pprof", number), profile.str());
  }
  const auto heading = [&](const std::string& inputs) {
    const std::string raw = go_pprof(workspace, "-raw " + inputs);
    return raw.substr(0, raw.find("Samples:"));
  };
  for (const std::string inputs : {"1.pprof 2.pprof", "2.pprof 1.pprof"}) {
    workspace.convert(inputs + " -o merged.pprof");
    CHECK(heading("merged.pprof") == "Comment: Merged inputs: 2\n" + heading(inputs));
  }
  CHECK_CONTAINS(heading("merged.pprof"), "Duration: 3s");
}

TEST_CASE("pprof reader: locations with only addresses are resolved from the binary") {
  constexpr std::uint64_t kBias = 0x7f0000000000;
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace, "g++ -O2 -g -pie -fPIE");
  Message profile = profile_with(workspace.path("chain"), build_id_of(workspace, "chain"));
  profile.message(kMapping, Message()
                                .number(1, 1)
                                .number(2, kBias + 0x1000)
                                .number(3, kBias + 0x2000)
                                .number(4, 0x1000)
                                .number(5, 3)
                                .number(6, 4));
  profile.message(kLocation, Message().number(1, 1).number(2, 1).number(3, kBias + addresses.hot));
  profile.message(kLocation,
                  Message().number(1, 2).number(2, 1).number(3, kBias + addresses.after_call - 1));
  profile.message(kSample, Message().packed(1, {1, 2}).packed(2, {9}));
  workspace.write("in.pprof", profile.str());
  CHECK(to_folded(workspace, "in.pprof").self(kChain) == 9);

  build_chain(workspace, "g++ -O1 -g -pie -fPIE");
  const Result rebuilt = workspace.inlinegrind("-f folded in.pprof");
  CHECK_CONTAINS(rebuilt.err, "does not match");
  CHECK(rebuilt.out == "[chain];[chain] 9\n");
}

TEST_CASE("gperftools: a real CPU profile is resolved from the binaries") {
  need_file("/usr/include/gperftools/profiler.h");
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain", "-Wl,--no-as-needed -lprofiler");
  workspace.must("CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=1000 ./chain");
  const Folded folded = to_folded(workspace, "--weight samples cpu.prof");
  INFO(folded.text());
  check_all_work_in(folded, kChain);
}

TEST_CASE("gperftools: counts and periods come from the records and the header") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  const std::string maps =
      "00401000-00402000 r-xp 00001000 00:00 0    " + workspace.path("chain") + "\n";
  for (const bool is_64_bit : {true, false}) {
    for (const bool big_endian : {false, true}) {
      workspace.write("cpu.prof", gperftools_profile({5, 2, addresses.hot, addresses.after_call},
                                                     maps, is_64_bit, big_endian));
      CHECK(to_folded(workspace, "cpu.prof").self(kChain) == 50'000'000);
      CHECK(to_folded(workspace, "--weight samples cpu.prof").self(kChain) == 5);
    }
  }
}

TEST_CASE("pprof reader: bad input is an error that names the cause") {
  const std::string good = pprof_of(parse_folded("main;work 5\n"));
  const auto with_sample = [&](const Message& sample) {
    return good + Message().message(kSample, sample).str();
  };
  const std::string damaged = "the protocol buffer is damaged or cut short";
  const std::vector<std::pair<std::string, std::string>> inputs = {
      {damaged, good.substr(0, good.size() - 2)},
      {damaged, good + "\x12\xff\xff\xff\xff\xff\xff\xff\xff\x7f"},  // a huge length
      {damaged, good + '\x48' + std::string(20, '\xff')},            // an endless number
      {"location 99 is used but not defined",
       with_sample(Message().packed(1, {99}).packed(2, {1}))},
      {"a sample has 2 values", with_sample(Message().packed(1, {3}).packed(2, {1, 2}))},
      {"string 999 is used but not defined",
       good + Message().message(kSampleType, Message().number(1, 999)).str()},
      {"function 99 is used but not defined",
       with_sample(Message().packed(1, {50}).packed(2, {1})) +
           Message()
               .message(kLocation, Message().number(1, 50).message(4, Message().number(1, 99)))
               .str()},
  };
  for (const auto& [cause, bytes] : inputs) {
    Workspace workspace;
    workspace.write("bad.prof", bytes);
    const Result result = workspace.inlinegrind("-f folded bad.prof");
    CHECK(result.status == 1);
    CHECK(result.out == "");
    CHECK_CONTAINS(result.err, "error: bad.prof: offset ");
    CHECK_CONTAINS(result.err, cause);
  }
}

TEST_CASE("gperftools reader: the samples before a huge depth or a cut count") {
  for (const std::string& bytes :
       {gperftools_profile({1, 1, 0x1000, 1, 1ULL << 60U, 0x1000}, ""),
        gperftools_profile({1, 1, 0x1000, 1, 2, 0x1000}, "").substr(0, 84)}) {
    Workspace workspace;
    workspace.write("bad.prof", bytes);
    const Result result = workspace.inlinegrind("-f folded --weight samples bad.prof");
    CHECK(result.status == 0);
    CHECK(parse_folded(result.out).total() == 1);
    // The header has five words and the whole sample three.
    CHECK_CONTAINS(result.err, "warning: bad.prof: offset 64: the file is cut short");
  }
}

TEST_CASE("corpus: pprof files give their expected totals, also after being written again") {
  for (const CorpusFile& file : corpus_files("pprof")) {
    INFO(file.path.string());
    Workspace workspace;
    workspace.convert("--no-binaries -o first.xml -o out.pprof " + quote(file.path));
    const XmlProfile first = parse_xml(workspace.read("first.xml"));
    const XmlProfile second = to_xml(workspace, "--no-binaries out.pprof");
    for (const CorpusFile::Event& event : file.events) {
      const Strings type_and_unit = split(event.name, '/');
      CHECK(first.total(type_and_unit[0]) == to_number(event.period));
      CHECK(first.sample_types[first.column(type_and_unit[0])].unit == type_and_unit[1]);
      CHECK(second.total(type_and_unit[0]) == to_number(event.period));
    }
  }
}

}  // namespace test::pprof_reader
