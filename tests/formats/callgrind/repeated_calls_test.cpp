// Files that list a function again for each of its calls, as Xdebug's do.
#include <random>

#include "support/prelude.h"

namespace test::repeated_calls {

TEST_CASE("callgrind reader: calls that are listed one by one add up") {
  constexpr unsigned kFunctions = 40;
  std::mt19937 random(1);
  std::map<std::string, std::uint64_t> self;
  // The count and the cost, by caller, callee and line.
  using Calls = std::map<std::tuple<std::string, std::string, std::uint64_t>,
                         std::pair<std::uint64_t, std::uint64_t>>;
  Calls calls;
  std::string text = "creator: xdebug 3.2.0\n";
  for (int block = 0; block < 20'000; ++block) {
    if (block % 8000 == 0) text += "events: Time Memory\n";
    const auto caller = random() % kFunctions;
    const auto own = 1 + random() % 99;
    self[fmt::format("f{}", caller)] += own;
    text += fmt::format("fl=f{0}.php\nfn=f{0}\n3 {1} 0\n", caller, own);
    for (auto count = random() % 3; count > 0; --count) {
      // Some callees are never listed themselves.
      const auto callee = caller + 1 + random() % 4;
      const auto line = 5 + random() % 2;
      const auto cost = random() % 1000;
      auto& sums = calls[{fmt::format("f{}", caller), fmt::format("f{}", callee), line}];
      sums = {sums.first + 2, sums.second + cost};
      text += fmt::format("cfl=f{0}.php\ncfn=f{0}\ncalls=2 0 0\n{1} {2} 0\n", callee, line, cost);
    }
  }
  Workspace workspace;
  workspace.write("in.cg", text);
  const Callgrind profile = to_callgrind(workspace, "in.cg");
  Calls found;
  for (const auto& [name, cost] : self) {
    CHECK(profile.function(name).self[0] == cost);
    for (const Callgrind::Call& call : profile.function(name).calls) {
      CHECK(found
                .try_emplace({name, profile.functions[call.callee].name, call.at.line}, call.count,
                             call.costs[0])
                .second);
    }
  }
  CHECK((found == calls));
}

TEST_CASE("callgrind reader: a compressed file that repeats one call stays small") {
  const std::string call = "cfn=(2)\ncalls=1 0\n4 7\n";
  const std::string callee = "fn=(2) callee\n1 7\n";
  struct Case {
    std::string before;
    std::string repeated;
    std::string after;
  };
  const std::map<std::string, Case> cases = {
      {"in one block", {callee + "fn=(1) main\n", call, ""}},
      {"in a block each", {callee + "fn=(1) main\n", "fn=(1)\n" + call, ""}},
      {"of a function that is listed last", {"fn=(1) main\ncfn=(2) callee\n", call, callee}},
      {"whose name is given last",
       {"fn=(1) main\n", call + "# " + std::string(60, '-') + "\n", callee}}};
  for (const auto& [name, parts] : cases) {
    INFO("a call ", name);
    Workspace workspace;
    const auto convert = [&, &parts = parts](std::uint64_t times) {
      std::string text = "events: Ir\n" + parts.before;
      for (std::uint64_t count = 0; count < times; ++count) text += parts.repeated;
      workspace.write("in.cg", text + parts.after);
      workspace.must("gzip -1f in.cg");
      const std::uint64_t peak = workspace.peak_kilobytes("-q in.cg.gz -o out.callgrind");
      CHECK(parse_callgrind(workspace.read("out.callgrind")).function("callee").times_called ==
            times);
      return peak;
    };
    const std::uint64_t least = convert(25'000);
    CHECK(convert(100'000) < least + 4000);
  }
}

}  // namespace test::repeated_calls
