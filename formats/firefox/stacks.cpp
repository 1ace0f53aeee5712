#include "formats/firefox/stacks.h"

#include "base/text/text.h"

namespace inlinegrind::firefox {
namespace {

/// Code without a symbol is named by its address.
std::optional<uint64_t> address_in_name(std::string_view name) {
  return name.starts_with("0x") ? parse_hex(name) : std::nullopt;
}

/// Removes ":12" from the end of `text`.
std::optional<uint32_t> take_last_number(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto number = parse_number<uint32_t>(text.substr(colon + 1));
  if (number) text.remove_suffix(text.size() - colon);
  return number;
}

/// Gecko describes a script's function as "name (url:line:column)[source]", or just by its place.
/// A URL may have those of its loaders before it. Anything else is a label.
Function gecko_function(std::string_view text, TreeImport& import) {
  std::string_view place = text;
  std::string_view name;
  if (place.ends_with(']')) place = place.substr(0, place.rfind('['));
  if (const size_t open = place.find(" (");
      open != std::string_view::npos && place.ends_with(')')) {
    name = place.substr(0, open);
    place = place.substr(open + 2, place.size() - open - 3);
  }
  const std::optional<uint32_t> last = take_last_number(place);
  const std::optional<uint32_t> before = take_last_number(place);
  if (const size_t arrow = place.rfind(" -> "); arrow != std::string_view::npos)
    place.remove_prefix(arrow + 4);
  if (!last || (name.empty() && (contains(place, " ") || !contains(place, "/"))))
    return {.name = import.text(text)};
  return {.name = import.text(name), .file = import.file(place), .line = before.value_or(*last)};
}

/// Since version 71 for frames and 75 for functions, bits say which of a row's cells are filled.
class Flags {
 public:
  explicit Flags(const Table& table) : column_(table["flags"]), exist_(table.has("flags")) {}

  bool has(size_t row, unsigned bit) const { return (positive_or_zero(column_[row]) & bit) != 0; }
  bool fill(size_t row, unsigned bit) const { return !exist_ || has(row, bit); }

 private:
  const Column& column_;
  bool exist_;
};

constexpr unsigned kFrameIsInlined = 1 << 0;
constexpr unsigned kFrameHasAddress = 1 << 1;
constexpr unsigned kFunctionHasSource = 1 << 3;
constexpr unsigned kHasLine = 1 << 4;

}  // namespace

Stacks::Stacks(const CodeTables& tables, const std::vector<std::string>& strings,
               const Table& sources, Libraries& libraries, TreeImport& import, Profile& profile)
    : tables_(tables),
      strings_(strings),
      libraries_(libraries),
      import_(import),
      profile_(profile),
      has_return_addresses_(tables.frames.has("location")) {
  if (has_return_addresses_) {
    add_gecko_places();
  } else {
    add_processed_places(sources);
  }
  for (Place& place : places_) place.is_root = profile_.strings[place.function.name] == "(root)";
  add_rows();
}

std::string_view Stacks::string_in(const Column& column, size_t row) const {
  const std::optional<size_t> index = column.reference(row, strings_.size(), "string");
  return index ? std::string_view(strings_[*index]) : "";
}

void Stacks::add_gecko_places() {
  const Column& texts = tables_.frames["location"];
  const Column& lines = tables_.frames["line"];
  import_.hold(texts.size() * sizeof(Place));
  places_.resize(texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = string_in(texts, row);
    import_.hold(text.size());
    Place& place = places_[row];
    place.address = address_in_name(text);
    if (place.address) continue;
    place.function = gecko_function(text, import_);
    if (place.function.file == kEmptyString) continue;
    place.line = lines[row] >= 1 ? positive_or_zero(lines[row]) : place.function.line;
  }
}

void Stacks::add_processed_places(const Table& sources) {
  const Table& frames = tables_.frames;
  const Table& functions = tables_.functions;
  const Column& function_of = frames["func"];
  const Column& addresses = frames["address"];
  const Column& depths = frames["inlineDepth"];
  const Column& library_of_frame = frames["lib"];
  const Column& names = functions["name"];
  const Column& resource_of = functions["resource"];
  const Column& library_of_resource = tables_.resources["lib"];
  const Flags frame_flags(frames);
  const Flags function_flags(functions);

  const auto library_at = [&](size_t row, size_t function) -> std::optional<size_t> {
    if (!library_of_frame.empty()) {
      if (!frame_flags.fill(row, kFrameHasAddress)) return std::nullopt;
      return library_of_frame.reference(row, libraries_.size(), "library");
    }
    const double resource = resource_of[function];
    if (!(resource >= 0 && resource < static_cast<double>(library_of_resource.size())))
      return std::nullopt;
    return library_of_resource.reference(static_cast<size_t>(resource), libraries_.size(),
                                         "library");
  };
  const auto file_of = [&](size_t function) -> std::string_view {
    if (!functions.has("source")) return string_in(functions["fileName"], function);
    if (!function_flags.fill(function, kFunctionHasSource)) return "";
    const Column& files = sources["filename"];
    const auto source = functions["source"].reference(function, files.size(), "source");
    return source ? string_in(files, *source) : "";
  };

  import_.hold(function_of.size() * sizeof(Place));
  places_.resize(function_of.size());
  for (size_t row = 0; row < places_.size(); ++row) {
    const std::optional<size_t> function = function_of.reference(row, names.size(), "function");
    if (!function) throw Error("frame {} has no function", row);
    Place& place = places_[row];
    place.is_inlined = depths[row] > 0 || frame_flags.has(row, kFrameIsInlined);
    place.library = library_at(row, *function);
    const std::string_view name = string_in(names, *function);
    const std::optional<uint64_t> in_name = address_in_name(name);
    if (place.library && addresses[row] >= 0 && addresses[row] < 0x1p63 &&
        (in_name || libraries_.has_debug_information(*place.library))) {
      place.address = static_cast<uint64_t>(addresses[row]);
      continue;
    }
    if (in_name && !place.library) {
      place.address = in_name;
      continue;
    }
    place.function = {place.library ? libraries_.module_of_names(*place.library) : kUnknownModule,
                      import_.text(name), import_.file(file_of(*function))};
    if (function_flags.fill(*function, kHasLine))
      place.function.line = positive_or_zero(functions["lineNumber"][*function]);
    if (frame_flags.fill(row, kHasLine)) place.line = positive_or_zero(frames["line"][row]);
    if (place.line == 0) place.line = place.function.line;
  }
}

void Stacks::add_rows() {
  const Column& frames = tables_.stacks["frame"];
  const bool has_distances = tables_.stacks.has("prefixOffset");
  const Column& prefixes = tables_.stacks[has_distances ? "prefixOffset" : "prefix"];
  if (prefixes.size() != frames.size())
    throw Error("there are {} stacks, but {} callers of stacks", frames.size(), prefixes.size());
  import_.hold(frames.size() * sizeof(Row));
  rows_.resize(frames.size());
  for (size_t index = 0; index < rows_.size(); ++index) {
    const std::optional<size_t> frame = frames.reference(index, places_.size(), "frame");
    if (!frame) throw Error("stack {} has no frame", index);
    Row& row = rows_[index];
    row.place = static_cast<uint32_t>(*frame);
    // A caller stands before its callees, so there are no cycles.
    const std::optional<size_t> prefix =
        prefixes.reference(index, index + (has_distances ? 1 : 0), "stack");
    if (!prefix || (has_distances && *prefix == 0)) continue;
    const size_t parent = has_distances ? index - *prefix : *prefix;
    const Place& place = places_[row.place];
    const Place& outer = places_[rows_[parent].place];
    if (outer.is_root && !rows_[parent].above) continue;
    if (place.is_inlined && place.address.has_value() == outer.address.has_value()) {
      // An address stands for all the functions that are inlined there.
      row.above = rows_[parent].above;
      if (!place.address) row.inlined = import_.frame(place.function, place.line, frame_at(parent));
    } else {
      if (!rows_[parent].as_caller) rows_[parent].as_caller = stack_at(parent, true);
      row.above = rows_[parent].as_caller;
    }
  }
  // Samples come in no order, so their stacks are made here, where neighbours follow each other. A
  // row with an address is a leaf or a caller, and seldom both.
  for (size_t index = 0; index < rows_.size(); ++index) {
    Row& row = rows_[index];
    if (!row.as_caller) {
      row.as_leaf = stack_at(index, false);
    } else if (!places_[row.place].address) {
      row.as_leaf = row.as_caller;
    }
  }
}

FrameId Stacks::frame_at(size_t row) {
  const Place& place = places_[rows_[row].place];
  return rows_[row].inlined ? rows_[row].inlined : import_.frame(place.function, place.line);
}

StackId Stacks::stack_at(size_t row, bool is_caller) {
  if (rows_[row].inlined)
    return import_.extend(rows_[row].above, import_.location_of(rows_[row].inlined));
  Place& place = places_[rows_[row].place];
  LocationId& location = is_caller ? place.as_caller : place.as_leaf;
  if (!location && place.address) {
    const uint64_t address = *place.address + (is_caller && !has_return_addresses_ ? 1 : 0);
    location = place.library ? libraries_.locate(*place.library, address, is_caller)
                             : libraries_.locate(address, is_caller);
  }
  if (!location) location = import_.location_of(frame_at(row));
  return import_.extend(rows_[row].above, location);
}

}  // namespace inlinegrind::firefox
