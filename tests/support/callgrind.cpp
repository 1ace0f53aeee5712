#include "support/callgrind.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace test {

std::uint64_t Callgrind::Function::inclusive(std::size_t event) const {
  return times_called > 0 ? incoming.at(event) : self.at(event) + outgoing.at(event);
}

std::size_t Callgrind::column(std::string_view event) const {
  const auto found = std::find(events.begin(), events.end(), event);
  if (found == events.end()) {
    throw std::runtime_error(fmt::format("no event {} among {}", event, join(events, " ")));
  }
  return static_cast<std::size_t>(found - events.begin());
}

std::uint64_t Callgrind::total(std::size_t event) const {
  std::uint64_t sum = 0;
  for (const Function& each : functions) {
    sum += each.self.at(event);
  }
  return sum;
}

std::vector<const Callgrind::Function*> Callgrind::find(std::string_view name) const {
  const std::string opening = fmt::format("{}(", name);
  std::vector<const Function*> exact;
  std::vector<const Function*> with_parameters;
  for (const Function& each : functions) {
    if (each.name == name) {
      exact.push_back(&each);
    } else if (each.name.starts_with(opening) && !is_stand_in(each.name) &&
               !contains(each.name.substr(name.size()), ")::")) {
      with_parameters.push_back(&each);
    }
  }
  return exact.empty() ? with_parameters : exact;
}

const Callgrind::Function& Callgrind::function(std::string_view name) const {
  const std::vector<const Function*> found = find(name);
  if (found.size() != 1) {
    throw std::runtime_error(fmt::format("{} functions are called {}", found.size(), name));
  }
  return *found.front();
}

std::vector<Callgrind::Call> Callgrind::calls(std::string_view caller,
                                              std::string_view callee) const {
  const Function* const target = &function(callee);
  std::vector<Call> found;
  for (const Call& call : function(caller).calls) {
    if (&functions[call.callee] == target) {
      found.push_back(call);
    }
  }
  return found;
}

std::map<std::uint64_t, std::uint64_t> Callgrind::cost_by_address(std::string_view object,
                                                                  std::size_t event) const {
  std::map<std::uint64_t, std::uint64_t> sums;
  for (const Function& each : functions) {
    for (const SelfCost& cost : each.costs) {
      if (cost.costs.at(event) != 0 && each.object.ends_with(object)) {
        sums[cost.at.address] += cost.costs[event];
      }
    }
  }
  return sums;
}

bool Callgrind::is_acyclic() const {
  std::vector<std::size_t> callers_left(functions.size());
  for (const Function& each : functions) {
    for (const Call& call : each.calls) {
      ++callers_left[call.callee];
    }
  }
  std::vector<std::size_t> sorted;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (callers_left[index] == 0) {
      sorted.push_back(index);
    }
  }
  for (std::size_t next = 0; next < sorted.size(); ++next) {
    for (const Call& call : functions[sorted[next]].calls) {
      if (--callers_left[call.callee] == 0) {
        sorted.push_back(call.callee);
      }
    }
  }
  return sorted.size() == functions.size();
}

bool is_stand_in(std::string_view name) {
  return contains(name, "'2 (from ") || contains(name, "'2 (calling ");
}

Callgrind to_callgrind(Workspace& workspace, const std::string& arguments) {
  return parse_callgrind(workspace.convert("-f callgrind -o - " + arguments));
}

}  // namespace test
