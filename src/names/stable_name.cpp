// Compilers and runtimes name lambdas and the like by their line or by counting, and both change
// with edits elsewhere. Such a number always follows a mark that no identifier of that language can
// hold, so only numbers after known marks are removed: "sha256" and "get<2>" stay.

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

/// Whether a number after `before` was made up by a tool.
bool ends_in_numbering_mark(std::string_view before) {
  static constexpr std::array<std::string_view, 15> kMarks = {
      "#",  // "{lambda()#1}", "{closure#0}", Julia
      "$_",
      "'lambda",
      "'unnamed",
      "._anon_",  // clang and GCC
      "$",        // Java's "lambda$run$0" and "Outer$1"
      "GeneratedMethodAccessor",
      "GeneratedConstructorAccessor",
      "$Proxy",  // Java's reflection
      ">b__",
      ">d__",
      "<>c__DisplayClass",  // .NET
      ".gowrap",
      ".deferwrap",
      "-range"};  // Go
  const auto ends_in = [&](std::string_view mark) { return before.ends_with(mark); };
  if (std::any_of(kMarks.begin(), kMarks.end(), ends_in)) return true;
  // Go's closure "main.run.func1", but not a function "main.func1".
  if (consume_suffix(before, ".func")) return contains(base_name(before), ".");
  return before.ends_with(':') && !before.ends_with("::");  // a line or a column
}

/// The length of the "12", "1.2", "0_3" or "0x1f" that `text` starts with.
size_t numbering_length(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  size_t length = is_hex ? 2 : 0;
  for (; length < text.size(); ++length) {
    const bool joins = contains("._", text.substr(length, 1)) && length + 1 < text.size() &&
                       is_digit(text[length + 1]) && !text.substr(length + 1).starts_with("0x");
    if (!joins && !(is_hex ? is_hex_digit(text[length]) : is_digit(text[length]))) break;
  }
  return length;
}

/// Without " [clone .isra.0]", or the " [file.cpp:7]" that tells a function from its namesakes.
std::string_view without_remarks(std::string_view name) {
  if (!name.ends_with(']')) return name;
  name = name.substr(0, name.find(" [clone ."));
  const size_t open = name.rfind(" [");
  const bool names_file =
      name.ends_with(']') && open != std::string_view::npos && contains(name.substr(open), ".");
  return names_file ? name.substr(0, open) : name;
}

/// OCaml numbers every function: "Mill.grind_123".
std::string_view without_ocaml_stamp(std::string_view name) {
  const size_t stamp = name.rfind('_');
  const bool is_ocaml =
      stamp != std::string_view::npos && name[0] >= 'A' && name[0] <= 'Z' && contains(name, ".") &&
      parse_number(name.substr(stamp + 1)) &&
      std::all_of(name.begin(), name.end(), [](char c) { return is_word_char(c) || c == '.'; });
  return is_ocaml ? name.substr(0, stamp) : name;
}

}  // namespace

std::string stable_name(std::string_view name) {
  // In folded stacks, these say whether a frame was inlined, or compiled by a JIT and at what tier.
  for (const std::string_view mark : {"_[i]", "_[j]", "_[0]", "_[1]"}) consume_suffix(name, mark);
  const std::string_view own = without_context(name);
  const std::string readable = demangled(own);
  std::string_view plain = without_remarks(readable);
  // Without the binary, "main.cold" may be Go's. It has no number to lose either way.
  if (!plain.ends_with(".cold") || contains(plain.substr(0, plain.rfind('.')), "."))
    plain = without_clone_suffix(plain);
  const std::string whole = std::string(without_ocaml_stamp(plain)).append(name.substr(own.size()));

  std::string stable;
  for (std::string_view rest = whole; !rest.empty();) {
    // The JVM appends an address or a hash to the name of a lambda's or another hidden class.
    const bool is_address = (stable.ends_with('/') || stable.ends_with('.')) &&
                            (contains(stable, "$$Lambda") || rest.starts_with("0x"));
    if (is_digit(rest[0]) && (is_address || ends_in_numbering_mark(stable))) {
      rest.remove_prefix(numbering_length(rest));
      if (is_address || stable.ends_with(':') || stable.ends_with('#')) stable.pop_back();
    } else {
      stable += rest[0];
      rest.remove_prefix(1);
    }
  }
  // Only debug information tells the body of Rust's async fn from a closure.
  for (const std::string_view body : {"::{async_fn}", "::{{closure}}"}) {
    for (size_t at = 0; (at = stable.find(body, at)) != std::string::npos;)
      stable.replace(at, body.size(), "::{closure}");
  }
  return stable;
}

}  // namespace inlinegrind
