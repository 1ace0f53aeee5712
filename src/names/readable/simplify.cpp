// Each rule rewrites the parts of one name. They run from the innermost argument outwards, so a
// rule sees its arguments simplified: a map's default allocator is known by "std::allocator" alone,
// and its default order by being "std::less" of what is now its key. A rule may make two names
// equal, as when only an inline namespace differed; readable_names.cpp keeps such functions apart.

#include "names/readable/simplify.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

using Parts = std::vector<NamePart>;

constexpr std::string_view kAsyncBody = "::{async_fn#0}";

bool is_rust_closure(std::string_view word) {
  return word.starts_with("{closure") || word == "{{closure}}";
}

/// The text from the start of the path to the word of `parts[index]`.
std::string_view path_up_to(const Parts& parts, size_t index) {
  size_t first = index;
  while (first > 0 && parts[first].continues_path()) --first;
  return {parts[first].position, parts[index].position + parts[index].word.size()};
}

/// Which part is the closure whose body the function is.
std::optional<size_t> own_closure(const Parts& parts) {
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

Parts::iterator at(Parts& parts, size_t index) {
  return parts.begin() + static_cast<ptrdiff_t>(index);
}

/// The next part takes its place in the path.
void remove_part(Parts& parts, size_t index) {
  if (index + 1 < parts.size()) parts[index + 1].lead = parts[index].lead;
  parts.erase(at(parts, index));
}

NameList* template_arguments(NamePart& part) {
  return !part.lists.empty() && part.lists[0].open == '<' ? part.lists.data() : nullptr;
}

bool is_inline_namespace(std::string_view word, std::string_view outer) {
  if (word == "(anonymous namespace)" || word == "{anonymous}") return true;
  if (outer == "std" || outer == "chrono" || outer == "filesystem")
    return is_one_of(word, "__cxx11 _V2 __n4861 __1 __2 __ndk1 __fs __u __Cr");
  return (outer == "nlohmann" && word.starts_with("json_abi")) ||
         (outer == "absl" && (word.starts_with("lts_") || word.starts_with("debian"))) ||
         (outer == "fmt" && word.size() > 1 && word[0] == 'v' && is_digit(word[1]));
}

/// Also the parameters of the function around a local type or a lambda.
void drop_unwritten(Parts& parts) {
  for (size_t index = 0; index < parts.size();) {
    const bool is_scope = index + 1 < parts.size() && parts[index + 1].continues_path();
    NamePart& part = parts[index];
    std::erase_if(part.lists, [&](const NameList& list) {
      return (list.open == '(' && is_scope && !part.word.empty()) ||
             (list.open == '[' && !list.items.empty() && spell(list.items[0]).starts_with("abi:"));
    });
    const std::string_view outer =
        index > 0 && part.continues_path() ? std::string_view(parts[index - 1].word) : "";
    if (is_scope && is_inline_namespace(part.word, outer)) {
      remove_part(parts, index);
    } else {
      ++index;
    }
  }
}

bool is_default_argument(const NameTree& argument, const NameTree& first) {
  const std::string text = spell(argument);
  if (text.starts_with("std::allocator<")) return true;
  const std::string of_first = "<" + spell(first) + ">";
  std::string_view name = text;
  return consume_prefix(name, "std::") && consume_suffix(name, of_first) &&
         is_one_of(name, "char_traits regex_traits less hash equal_to default_delete");
}

void drop_default_arguments(NamePart& part) {
  NameList* arguments = template_arguments(part);
  if (arguments == nullptr) return;
  std::vector<NameTree>& items = arguments->items;
  const bool is_map = is_one_of(part.word, "map multimap unordered_map unordered_multimap");
  if (is_one_of(part.word, "stack queue priority_queue")) {
    if (items.size() == 3 && is_default_argument(items[2], items[0])) items.pop_back();
    const std::string_view container = part.word == "priority_queue" ? "vector" : "deque";
    if (items.size() == 2 &&
        spell(items[1]) == "std::" + std::string(container) + "<" + spell(items[0]) + ">") {
      items.pop_back();
    }
  } else if (is_map || part.word.starts_with("basic_") ||
             is_one_of(part.word,
                       "vector deque list forward_list set multiset unordered_set "
                       "unordered_multiset unique_ptr match_results _Vector_base")) {
    while (items.size() > (is_map ? 2 : 1) && is_default_argument(items.back(), items[0]))
      items.pop_back();
  }
}

/// "basic_string<char>" is "string".
void use_alias(NamePart& part) {
  std::string_view alias = part.word;
  const NameList* arguments = template_arguments(part);
  if (arguments == nullptr || arguments->items.size() != 1 || !consume_prefix(alias, "basic_") ||
      !(is_one_of(alias, "string string_view regex ios streambuf stringbuf filebuf") ||
        alias.ends_with("stream"))) {
    return;
  }
  const std::string character = spell(arguments->items[0]);
  if (character != "char" && character != "wchar_t") return;
  part.word = (character == "char" ? "" : "w") + std::string(alias);
  part.lists.erase(part.lists.begin());
}

/// "__gnu_cxx::__normal_iterator<T*, C>", at `index` and after it, is "C::iterator".
void use_iterator_alias(Parts& parts, size_t index) {
  NamePart& iterator = parts[index + 1];
  NameList* arguments = template_arguments(iterator);
  if (iterator.word != "__normal_iterator" || arguments == nullptr ||
      arguments->items.size() != 2 || arguments->items[1].parts.empty()) {
    return;
  }
  const std::string pointer = spell(arguments->items[0]);
  const bool is_const =
      pointer.ends_with(" const*") || (pointer.starts_with("const ") && !pointer.ends_with("**"));
  Parts container = std::move(arguments->items[1].parts);
  container[0].lead = parts[index].lead;
  iterator.word = is_const ? "const_iterator" : "iterator";
  iterator.lists.erase(iterator.lists.begin());
  parts.insert(parts.erase(at(parts, index)), std::make_move_iterator(container.begin()),
               std::make_move_iterator(container.end()));
}

/// GCC's debug information says "long unsigned int".
void tidy_integer(Parts& parts, size_t index) {
  size_t first = index;
  while (first > 0 && parts[first].lead == " " &&
         is_one_of(parts[first - 1].word, "long short unsigned")) {
    --first;
  }
  if (parts[first].word != "long" && parts[first].word != "short") return;
  if (parts[index - 1].word == "unsigned") std::swap(parts[first].word, parts[index - 1].word);
  parts[index - 1].lists = std::move(parts[index].lists);
  parts.erase(at(parts, index));
}

void use_cpp_spellings(Parts& parts) {
  for (size_t index = parts.size(); index-- > 1;) {
    if (parts[index].word == "int") {
      tidy_integer(parts, index);
    } else if (parts[index - 1].word == "__gnu_cxx") {
      use_iterator_alias(parts, index - 1);
    } else if (parts[index - 1].word == "std" && parts[index].continues_path()) {
      drop_default_arguments(parts[index]);
      use_alias(parts[index]);
    }
  }
}

void drop_rust_defaults(NamePart& part) {
  NameList* arguments = template_arguments(part);
  if (arguments == nullptr ||
      !is_one_of(part.word, "Vec VecDeque Box Rc Arc HashMap HashSet BTreeMap BTreeSet")) {
    return;
  }
  while (arguments->items.size() > 1) {
    const std::string last = spell(arguments->items.back());
    if (last != "alloc::alloc::Global" && !last.ends_with("::RandomState")) break;
    arguments->items.pop_back();
  }
}

/// What the brackets hold in Rust's "<T as Trait>::f". Null for any other part.
Parts* self_type(Parts& parts, size_t index) {
  NameList* list = template_arguments(parts[index]);
  const bool is_self = parts[index].word.empty() && list != nullptr && list->items.size() == 1 &&
                       !list->items[0].parts.empty() && index + 1 < parts.size();
  return is_self ? &list->items[0].parts : nullptr;
}

/// Turns "impl Trait for Type" into "Type as Trait", and "impl Type" into "Type".
void name_impl_by_type(Parts& parts) {
  parts.erase(parts.begin());
  parts[0].lead = trim_left(parts[0].lead);
  const auto keyword = std::ranges::find(parts, "for", &NamePart::word);
  if (keyword == parts.end() || keyword == parts.begin() || keyword + 1 == parts.end()) return;
  keyword->word = "as";
  parts[0].lead = " ";
  keyword[1].lead = trim_left(keyword[1].lead);
  const ptrdiff_t type_length = parts.end() - keyword - 1;
  std::rotate(parts.begin(), keyword + 1, parts.end());
  std::rotate(parts.begin() + type_length, parts.end() - 1, parts.end());
}

bool is_plain_path(const Parts& parts) {
  return !parts[0].word.empty() && parts[0].lead.empty() &&
         std::all_of(parts.begin() + 1, parts.end(), std::mem_fn(&NamePart::continues_path));
}

/// "core::num::<impl u64>::add" and "<u64>::add" are "u64::add".
void use_rust_spellings(Parts& parts) {
  for (size_t index = 0; index < parts.size(); ++index) {
    drop_rust_defaults(parts[index]);
    Parts* type = self_type(parts, index);
    if (type == nullptr || type->size() < 2 || type->front().word != "impl") continue;
    name_impl_by_type(*type);
    while (index > 0 && parts[index].continues_path()) remove_part(parts, --index);
  }
  Parts* type = parts.empty() ? nullptr : self_type(parts, 0);
  if (type == nullptr || !is_plain_path(*type)) return;
  Parts path = std::move(*type);
  path[0].lead = parts[0].lead;
  path.insert(path.end(), std::make_move_iterator(parts.begin() + 1),
              std::make_move_iterator(parts.end()));
  parts = std::move(path);
}

/// "{lambda}::operator()<int>" is "{lambda}<int>".
void drop_call_operators(Parts& parts) {
  for (size_t index = parts.size(); index-- > 1;) {
    if (parts[index].word != "operator()" || !is_closure(parts[index - 1])) continue;
    parts[index - 1].lists = std::move(parts[index].lists);
    parts.erase(at(parts, index));
  }
}

void simplify_tree(NameTree& name, uint32_t line, const ClosureNames& closures) {
  closures.rename(name, line);
  drop_unwritten(name.parts);
  for (NamePart& part : name.parts) {
    for (NameList& list : part.lists) {
      for (NameTree& item : list.items) simplify_tree(item, 0, closures);
    }
  }
  drop_call_operators(name.parts);
  use_cpp_spellings(name.parts);
  use_rust_spellings(name.parts);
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

void simplify(FunctionName& name, uint32_t line, const ClosureNames& closures) {
  simplify_tree(name.path, line, closures);
  if (!name.parameters) return;
  for (NameTree& item : name.parameters->items) simplify_tree(item, 0, closures);
}

}  // namespace inlinegrind
