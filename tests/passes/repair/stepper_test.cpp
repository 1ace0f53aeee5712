// Repaired stacks against those of a single-stepper. With INLINEGRIND_FULL_SIZE set, these are the
// measurements of docs/performance.md.
#include <cstdlib>

#include "support/prelude.h"

namespace test::repair_stepper {

using Addresses = std::vector<std::uint64_t>;  // leaf first

// nm's symbols, with one name for a function's aliases and for its pieces.
class Functions {
 public:
  Functions(Workspace& workspace, const std::string& program) {
    const std::map<std::string, SymbolRange> symbols = symbols_of(workspace, program);
    // Static functions share names, so `symbols` does not have them all.
    for (const std::string& line : lines(workspace.must("nm -P " + program))) {
      const Strings fields = words(line);  // name, kind, start, size
      if (fields.size() == 4)
        pieces_.try_emplace(from_hex(fields[2]), Piece{from_hex(fields[3]), fields[0]});
    }
    for (auto& [start, piece] : pieces_) {
      for (const char* suffix : {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv."})
        piece.name = piece.name.substr(0, piece.name.find(suffix));
      const auto whole = symbols.find(piece.name);
      if (whole != symbols.end() && pieces_.contains(whole->second.start))
        piece.name = pieces_.at(whole->second.start).name;
    }
  }

  [[nodiscard]] std::string table() const {
    std::string text;
    for (const auto& [start, piece] : pieces_)
      text += fmt::format("{:x} {:x} {}\n", start, piece.size, piece.name);
    return text;
  }

  [[nodiscard]] std::string at(std::uint64_t address) const {
    auto piece = pieces_.upper_bound(address);
    if (piece == pieces_.begin()) return "?";
    --piece;
    return address - piece->first < piece->second.size ? piece->second.name : "?";
  }

 private:
  struct Piece {
    std::uint64_t size = 0;
    std::string name;
  };
  std::map<std::uint64_t, Piece> pieces_;
};

struct SteppedSample {
  std::uint64_t count = 0;
  Addresses truth;
  Addresses returns;
  Addresses frame_pointers;
};

struct Score {
  double all = 0;
  double equal = 0;
  double invented = 0;
  double false_as_recorded = 0;
  // Of the chains that do not reach main.
  double broken = 0;
  double marked = 0;
};

class Run {
 public:
  Run(const std::string& compiler, const std::string& source, const std::string& sizes) {
    need_x86_64();
    compile(workspace_, compiler, source, "program");
    functions_.emplace(workspace_, "program");
    workspace_.write("functions", functions_->table());
    workspace_.must(fmt::format("{} functions samples 17 ./program {}",
                                quote(test_build_dir() / "stack-stepper"), sizes));
    for (const std::string& line : lines(workspace_.read("samples"))) {
      const Strings parts = split(line, '|');
      samples_.push_back({to_number(trim(parts.at(0))), addresses_in(parts.at(1)),
                          addresses_in(parts.at(2)), addresses_in(parts.at(3))});
    }
  }

  Score score(Addresses SteppedSample::* recorded, const std::string& options = "") {
    const XmlProfile profile = convert(recorded, options);
    Score score;
    for (const XmlProfile::Sample& result : profile.samples) {
      const SteppedSample& sample = samples_.at(to_number(result.labels.at("tid")) - kTestPid);
      const auto count = static_cast<double>(sample.count);
      const bool is_marked = profile.frames(result).front().name == "[truncated]";
      // _start calls __libc_start_main, which calls the function that calls main.
      constexpr std::size_t kAboveMain = 3;
      const std::uint64_t from_main = *(sample.returns.end() - kAboveMain);
      if (std::ranges::count(sample.*recorded, from_main) == 0) {
        score.broken += count;
        score.marked += is_marked ? count : 0;
        continue;
      }
      Addresses repaired;
      for (const std::uint64_t id : result.location_ids)
        repaired.push_back(profile.locations.at(id).address);
      const Strings ours = names_below(from_main, repaired);
      const Strings truth = names_below(from_main, sample.truth);
      score.all += count;
      score.equal += ours == truth && !is_marked ? count : 0;
      // A chain may run through a register that holds data, and bring false frames of its own.
      Addresses calls = sample.*recorded;
      for (std::size_t index = 1; index < calls.size(); ++index) --calls[index];
      const bool was_true = is_subsequence(names_below(from_main, calls), truth);
      score.invented += was_true && !is_subsequence(ours, truth) ? count : 0;
      score.false_as_recorded += was_true ? 0 : count;
    }
    return score;
  }

 private:
  static Addresses addresses_in(const std::string& text) {
    Addresses addresses;
    for (const std::string& word : words(text)) addresses.push_back(from_hex(word));
    return addresses;
  }

  static bool is_subsequence(const Strings& part, const Strings& whole) {
    std::size_t matched = 0;
    for (const std::string& name : whole) matched += matched < part.size() && part[matched] == name;
    return matched == part.size();
  }

  // Each sample has a thread of its own, by which it is found again.
  XmlProfile convert(Addresses SteppedSample::* recorded, const std::string& options) {
    PerfDataBuilder builder;
    builder.map_binary(workspace_, "program");
    std::uint32_t thread = kTestPid;
    for (const SteppedSample& sample : samples_) {
      Addresses chain = sample.*recorded;
      chain.insert(chain.begin(), PERF_CONTEXT_USER);
      builder.sample({.ip = chain.at(1), .chain = chain, .tid = thread++});
    }
    workspace_.write("perf.data", builder.file());
    return to_xml(workspace_, options);
  }

  [[nodiscard]] Strings names_below(std::uint64_t caller, const Addresses& addresses) const {
    Strings names;
    for (const std::uint64_t address : addresses) {
      if (functions_->at(address) == functions_->at(caller)) break;
      names.push_back(functions_->at(address));
    }
    return names;
  }

  Workspace workspace_;
  std::optional<Functions> functions_;
  std::vector<SteppedSample> samples_;
};

const std::string kStatic = " -O2 -g -static -no-pie -fno-omit-frame-pointer";

TEST_CASE("repair: a static C++ program's stacks are the stepper's") {
  Run run("g++" + kStatic, "words.cpp", "1 10");
  const Score returns = run.score(&SteppedSample::returns);
  CHECK(returns.all > 300);
  CHECK(returns.equal >= 0.99 * returns.all);
  CHECK(returns.invented + returns.false_as_recorded == 0);
  const Score chains = run.score(&SteppedSample::frame_pointers);
  CHECK(chains.equal >= 0.7 * chains.all);
  CHECK(chains.invented <= 0.005 * chains.all);
  CHECK(chains.marked >= 0.95 * chains.broken);
}

void print_scores(const std::string& compiler, const std::string& source,
                  const std::string& sizes) {
  Run run(compiler, source, sizes);
  fmt::print("{}, {}\n", source, compiler);
  for (const auto& [title, recorded] : {std::pair("return addresses", &SteppedSample::returns),
                                        {"frame pointers", &SteppedSample::frame_pointers}}) {
    const Score before = run.score(recorded, "--no-repair");
    const Score after = run.score(recorded);
    fmt::print(
        "  {}: of {} stacks {:.1f}% are equal as recorded, {:.2f}% repaired, and {:.2f}% have "
        "an invented frame; {:.2f}% came with a false one; {} of {} broken chains are marked\n",
        title, after.all, 100 * before.equal / before.all, 100 * after.equal / after.all,
        100 * after.invented / after.all, 100 * after.false_as_recorded / after.all, after.marked,
        after.broken);
    CHECK(after.equal >= before.equal);
  }
}

TEST_CASE("repair: the stepper's figures" *
          doctest::skip(std::getenv("INLINEGRIND_FULL_SIZE") == nullptr)) {
  for (const std::string compiler : {"g++", "g++ -flto", "clang++", "clang++ -flto -fuse-ld=lld"}) {
    print_scores(compiler + kStatic, "words.cpp", "1 60");
    print_scores(compiler + kStatic, "ledger.cpp", "3 25");
  }
  print_scores(
      "rustc -O -g -C force-frame-pointers -C target-feature=+crt-static -C "
      "relocation-model=static",
      "words.rs", "1 60");
}

}  // namespace test::repair_stepper
