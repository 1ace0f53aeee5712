#include "formats/common/valgrind_frames.h"

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// Removes ":12" from the end of a position, and returns the number.
std::optional<uint32_t> take_last_number(std::string_view& position) {
  const size_t colon = position.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto number = parse_number<uint32_t>(position.substr(colon + 1));
  if (number) position = position.substr(0, colon);
  return number;
}

/// Where the " (" stands that the last ")" closes. A path may have brackets of its own.
size_t start_of_place(std::string_view text) {
  if (!text.ends_with(')')) return std::string_view::npos;
  size_t depth = 0;
  for (size_t index = text.size() - 1; index > 0; --index) {
    if (text[index] == ')') ++depth;
    if (text[index] == '(' && --depth == 0)
      return text[index - 1] == ' ' ? index - 1 : std::string_view::npos;
  }
  return std::string_view::npos;
}

}  // namespace

ValgrindFrames::Printed ValgrindFrames::parse(std::string_view text) {
  Printed printed;
  if (std::string_view rest = text; rest.starts_with("0x")) {
    printed.address = parse_hex(take_until(rest, ':'));
    if (printed.address) text = trim(rest);
  }
  if (const size_t start = start_of_place(text); start != std::string_view::npos) {
    std::string_view place = text.substr(start + 2, text.size() - start - 3);
    if (consume_prefix(place, "in ") || consume_prefix(place, "within ")) {
      printed.module = place;
      text = text.substr(0, start);
    } else if (const auto last = take_last_number(place)) {
      // Rust's crate puts a column after the line.
      printed.frame.line = take_last_number(place).value_or(*last);
      if (place != "???") printed.frame.file = place;
      text = text.substr(0, start);
    }
  }
  if (text != "???" && text != "UnknownInlinedFun") printed.frame.name = text;
  return printed;
}

ValgrindFrames::FrameNumber ValgrindFrames::intern(std::string_view text) {
  const StringId id = texts_.intern(text);
  if (id.index() == frames_.size()) frames_.push(parse(texts_[id]));
  return FrameNumber(id.index());
}

std::span<const LocationId> ValgrindFrames::locations_of(std::span<const FrameNumber> leaf_first) {
  stack_.clear();
  while (!leaf_first.empty()) {
    // In recursion the address repeats too, and then the innermost frame comes again.
    const std::optional<uint64_t> address = frames_[leaf_first[0]].address;
    size_t length = 1;
    while (address && length < leaf_first.size() && leaf_first[length] != leaf_first[0] &&
           frames_[leaf_first[length]].address == address) {
      ++length;
    }
    stack_.push_back(location_of(leaf_first.first(length)));
    leaf_first = leaf_first.subspan(length);
  }
  return stack_;
}

LocationId ValgrindFrames::location_of(std::span<const FrameNumber> chain) {
  LocationId& location = chains_[std::vector(chain.begin(), chain.end())];
  if (location) return location;
  std::vector<NamedFrame> named;
  for (const FrameNumber frame : chain) named.push_back(frames_[frame].frame);
  const std::string_view path = frames_[chain.back()].module;
  return location = named_.intern(profile_.add_module({.path = std::string(path)}), named);
}

}  // namespace inlinegrind
