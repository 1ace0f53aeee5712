// A closure's type is spelled alike in the name of its body and in the arguments of the templates
// that it is passed to. So the body, whose line debug information gives, names it for all of them.

#include "names/readable/closures.h"

#include <fmt/format.h>

#include "base/text/text.h"
#include "names/name_tree.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kAsyncBody = "::{async_fn#0}";

bool is_rust_closure(std::string_view word) {
  return word.starts_with("{closure") || word == "{{closure}}";
}

/// The text from the start of the path to the word of `parts[index]`.
std::string_view path_up_to(const std::vector<NamePart>& parts, size_t index) {
  size_t first = index;
  while (first > 0 && parts[first].continues_path()) --first;
  return {parts[first].position, parts[index].position + parts[index].word.size()};
}

/// Which part is the closure whose body the function is.
std::optional<size_t> own_closure(const std::vector<NamePart>& parts) {
  size_t last = parts.size() - 1;
  if (last > 0 && parts[last].word.empty()) --last;  // Rust's "::<T>"
  if (is_rust_closure(parts[last].word)) return last;
  if (last > 0 && parts[last].word == "operator()" && is_closure(parts[last - 1])) return last - 1;
  return std::nullopt;
}

/// `line` is 0 if it is not known.
std::string closure_word(std::string_view word, uint32_t line) {
  const std::string_view kind = is_rust_closure(word) ? "closure" : "lambda";
  if (word.starts_with("{lambda:")) return std::string(word);
  if (line != 0) return fmt::format("{{{}:{}}}", kind, line);
  if (consume_prefix(word, "(lambda at "))  // a file, a line and a column
    return fmt::format("{{lambda at {}}}", base_name(word.substr(0, word.rfind(':'))));
  if (word.starts_with("$_")) return std::string(word);  // clang's word for any unnamed type
  const size_t number = word.rfind('#');
  const bool is_numbered = word.ends_with('}') && number != std::string_view::npos;
  return fmt::format("{{{}{}", kind, is_numbered ? word.substr(number) : "}");
}

}  // namespace

bool is_closure(const NamePart& part) {
  const std::string_view word = part.word;
  return (!word.empty() && !is_word_char(word[0]) && word.substr(1).starts_with("lambda")) ||
         word.starts_with("$_") || is_rust_closure(word);
}

bool ClosureNames::learn(std::string_view name, uint32_t line) {
  all_functions_.insert(name);
  if (consume_suffix(name, kAsyncBody)) {
    async_functions_.insert(name);
    return false;
  }
  if (line == 0 || !(contains(name, "operator()") || contains(name, "{closure"))) return false;
  const std::optional<FunctionName> function = parse_function_name(name);
  const std::optional<size_t> own = function ? own_closure(function->path.parts) : std::nullopt;
  if (!function || !own) return false;
  uint32_t& known = lines_.try_emplace(path_up_to(function->path.parts, *own), line).first->second;
  if (known != line) known = 0;
  return true;
}

void ClosureNames::rename(NameTree& name, uint32_t line) const {
  std::vector<NamePart>& parts = name.parts;
  if (parts.empty()) return;
  const std::optional<size_t> own = line != 0 ? own_closure(parts) : std::nullopt;
  for (size_t index = parts.size(); index-- > 0;) {
    if (!is_closure(parts[index]) && parts[index].word != kAsyncBody.substr(2)) continue;
    std::string_view owner = path_up_to(parts, index);
    owner.remove_suffix(parts[index].word.size());
    if (consume_suffix(owner, "::") && async_functions_.contains(owner)) {
      // The function itself only makes the future. Where it was sampled too, it keeps the name.
      parts[index].word = "{async}";
      if (!all_functions_.contains(owner))
        parts.erase(parts.begin() + static_cast<ptrdiff_t>(index));
      continue;
    }
    if (!is_closure(parts[index])) continue;
    const auto known = lines_.find(path_up_to(parts, index));
    const uint32_t known_line = known != lines_.end() ? known->second : 0;
    parts[index].word = closure_word(parts[index].word, index == own ? line : known_line);
  }
}

}  // namespace inlinegrind
