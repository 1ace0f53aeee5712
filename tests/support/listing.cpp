#include "support/listing.h"

#include <fmt/format.h>

#include "support/recording.h"

namespace test {

void sample_addresses(Workspace& workspace, const std::string& binary,
                      const AddressCounts& periods) {
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map_binary(workspace, binary);
  for (const auto& [address, period] : periods) {
    builder.sample({.ip = address, .chain = {PERF_CONTEXT_USER, address}, .period = period});
  }
  workspace.write("perf.data", builder.file());
}

void sample_functions(Workspace& workspace, const std::string& binary, const Strings& symbols) {
  const auto defined = symbols_of(workspace, binary);
  AddressCounts periods;
  for (const std::string& symbol : symbols) {
    periods[defined.at(symbol).start] = 1;
  }
  sample_addresses(workspace, binary, periods);
}

std::string annotate(Workspace& workspace, const std::string& regex, const std::string& arguments) {
  return workspace.convert(fmt::format("-f annotate --function {} {}", quote(regex), arguments));
}

std::optional<std::uint64_t> listed_address(const std::string& line) {
  for (const std::string& word : words(line)) {
    if (word.starts_with("0x")) {
      return from_hex(word);
    }
    if (word.find_first_not_of("0123456789,") != std::string::npos) {
      break;  // only costs stand before the address
    }
  }
  return std::nullopt;
}

std::map<std::uint64_t, std::string> listed_instructions(const std::string& listing) {
  std::map<std::uint64_t, std::string> instructions;
  for (const std::string& line : lines(listing)) {
    if (const auto address = listed_address(line)) {
      instructions[*address] = line;
    }
  }
  return instructions;
}

}  // namespace test
