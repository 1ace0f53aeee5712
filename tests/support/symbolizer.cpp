#include "support/symbolizer.h"

#include <fmt/format.h>

#include "support/needs.h"

namespace test {

std::map<std::uint64_t, std::vector<SourceFrame>> llvm_symbolize(
    Workspace& workspace, const std::string& binary, const std::set<std::uint64_t>& addresses) {
  need_tools({"llvm-symbolizer-19"});
  std::string queries;
  for (const std::uint64_t address : addresses) {
    queries += fmt::format("{:#x}\n", address);
  }
  workspace.write("addresses.txt", queries);
  const Strings answer = lines(workspace.must(
      "llvm-symbolizer-19 --inlines --no-demangle --obj=" + quote(binary) + " <addresses.txt"));

  // Each frame is a name and "file:line:column"; a blank line ends an address.
  std::map<std::uint64_t, std::vector<SourceFrame>> frames;
  std::size_t row = 0;
  for (const std::uint64_t address : addresses) {
    for (; !answer.at(row).empty(); row += 2) {
      const std::string place = answer.at(row + 1).substr(0, answer.at(row + 1).rfind(':'));
      const auto colon = place.rfind(':');
      frames[address].push_back(
          {answer[row], place.substr(0, colon), to_number(place.substr(colon + 1))});
    }
    ++row;
  }
  return frames;
}

std::vector<Instruction> disassemble(Workspace& workspace, const std::string& binary,
                                     const std::string& symbol) {
  need_tools({"objdump"});
  const std::string selection = symbol.empty() ? "-d" : "--disassemble=" + quote(symbol);
  std::vector<Instruction> listing;
  for (const std::string& line :
       lines(workspace.must(fmt::format("objdump --insn-width=16 {} {}", selection, binary)))) {
    const Strings columns = split(line, '\t');
    if (columns.size() >= 3 && columns[0].ends_with(':')) {
      const std::uint64_t address = from_hex(trim(replace_all(columns[0], ":", "")));
      const std::size_t size = join(words(columns[1]), "").size() / 2;
      const std::string text = join({columns.begin() + 2, columns.end()}, " ");
      listing.push_back({address, address + size, join(words(text), " ")});
    }
  }
  return listing;
}

}  // namespace test
