#include "support/pprof.h"

#include "support/needs.h"

namespace test {

Message& Message::number(unsigned field, std::uint64_t value) {
  varint(field << 3U);
  varint(value);
  return *this;
}

Message& Message::bytes(unsigned field, std::string_view value) {
  varint(field << 3U | 2U);
  varint(value.size());
  bytes_ += value;
  return *this;
}

Message& Message::packed(unsigned field, const std::vector<std::uint64_t>& values) {
  Message content;
  for (const std::uint64_t value : values) {
    content.varint(value);
  }
  return message(field, content);
}

void Message::varint(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) {
    bytes_ += static_cast<char>(value | 0x80U);
  }
  bytes_ += static_cast<char>(value);
}

std::string pprof_of(const Folded& stacks) {
  Message profile;
  profile.message(1, Message().number(1, 1).number(2, 2));
  profile.bytes(6, "").bytes(6, "cycles").bytes(6, "count");

  // A name's string, function and location share one number.
  std::map<std::string, std::uint64_t> ids;
  for (const auto& [stack, weight] : stacks.stacks) {
    std::vector<std::uint64_t> leaf_first;
    for (const std::string& name : split(stack, ';')) {
      const auto [entry, added] = ids.try_emplace(name, ids.size() + 3);
      const std::uint64_t id = entry->second;
      if (added) {
        profile.bytes(6, name).message(5, Message().number(1, id).number(2, id));
        profile.message(4, Message().number(1, id).message(4, Message().number(1, id)));
      }
      leaf_first.insert(leaf_first.begin(), id);
    }
    profile.message(2, Message().packed(1, leaf_first).packed(2, {weight}));
  }
  return profile.str();
}

std::string go_pprof(Workspace& workspace, const std::string& arguments) {
  need_tools({"go"});
  return workspace.must("go tool pprof -symbolize=none " + arguments);
}

std::map<std::string, PprofCost> go_pprof_top(Workspace& workspace, const std::string& arguments) {
  std::map<std::string, PprofCost> rows;
  for (const std::string& line : lines(go_pprof(workspace, "-top -nodefraction=0 " + arguments))) {
    Strings fields = words(line);  // flat, flat%, sum%, cum, cum%, name
    if (fields.size() < 6 || !fields[1].ends_with('%') || !fields[4].ends_with('%')) {
      continue;
    }
    const bool inlined = fields.back().ends_with("inline)");
    if (inlined) {
      fields.pop_back();
    }
    rows[join({fields.begin() + 5, fields.end()}, " ")] = {std::stoll(fields[0]),
                                                           std::stoll(fields[3]), inlined};
  }
  return rows;
}

}  // namespace test
