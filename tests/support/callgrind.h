#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/workspace.h"

namespace test {

// A callgrind file, ours or Valgrind's, with its parts added together.
struct Callgrind {
  using Costs = std::vector<std::uint64_t>;  // one for each event

  struct Position {
    std::uint64_t address = 0;
    std::string file;
    std::uint64_t line = 0;
  };
  struct SelfCost {
    Position at;
    Costs costs;
  };
  struct Call {
    std::size_t callee = 0;  // index into `functions`
    Position at;
    Position target;
    std::uint64_t count = 0;
    Costs costs;
  };
  struct Jump {
    Position at;
    Position target;
    bool conditional = false;
    std::uint64_t taken = 0;
    std::uint64_t executed = 0;
  };
  struct Function {
    std::string name;
    std::string file;
    std::string object;
    std::vector<SelfCost> costs;
    std::vector<Call> calls;
    std::vector<Jump> jumps;

    std::uint64_t times_called = 0;
    Costs self;
    Costs outgoing;
    Costs incoming;

    // KCachegrind's figure: the incoming calls if there are any, else self and outgoing cost.
    [[nodiscard]] std::uint64_t inclusive(std::size_t event = 0) const;
  };

  std::multimap<std::string, std::string> headers;  // "cmd" -> "./demo"
  Strings header_order;
  Strings events;
  Costs summary;  // "summary:" lines, or "totals:" lines where there are none
  std::size_t parts = 0;
  std::vector<Function> functions;

  [[nodiscard]] std::size_t column(std::string_view event) const;  // throws if absent
  [[nodiscard]] std::uint64_t total(std::size_t event = 0) const;  // of self costs

  // Functions called exactly `name` or, failing that, `name(PARAMETERS)` and no stand-in.
  [[nodiscard]] std::vector<const Function*> find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return !find(name).empty(); }
  [[nodiscard]] const Function& function(std::string_view name) const;  // throws unless unique
  [[nodiscard]] std::vector<Call> calls(std::string_view caller, std::string_view callee) const;

  // Self cost by address, in the objects whose path ends in `object`.
  [[nodiscard]] std::map<std::uint64_t, std::uint64_t> cost_by_address(std::string_view object,
                                                                       std::size_t event = 0) const;
  [[nodiscard]] bool is_acyclic() const;
};

// `f'2 (from g)` or `g'2 (calling f)`.
bool is_stand_in(std::string_view name);

// Throws on any line that the format does not allow.
Callgrind parse_callgrind(std::string_view text);

// Runs `inlinegrind -f callgrind -o - ARGUMENTS`.
Callgrind to_callgrind(Workspace& workspace, const std::string& arguments);

}  // namespace test
