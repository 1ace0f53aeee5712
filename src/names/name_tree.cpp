// One grammar serves GCC's, LLVM's and rustc's spellings, because it knows no keywords but
// "operator". A name is a row of words, each with the punctuation before it and the bracketed lists
// after it, and a list's items are names. Some brackets open no list: those inside a word (see
// syntax.h), in an arrow, and in a comparison.
#include "names/name_tree.h"

#include <algorithm>

#include "names/syntax.h"

namespace inlinegrind {
namespace {

constexpr size_t kDeepestNesting = 128;

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::optional<NameTree> parse() {
    NameTree name;
    return read_name(name, '\0', 0) && rest_.empty() ? std::optional(std::move(name))
                                                     : std::nullopt;
  }

 private:
  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Whether an item of a list that `close` ends stops at `text`.
  static bool ends_item(std::string_view text, char close) {
    return text.empty() || text[0] == ')' || text[0] == ']' ||
           (close != '\0' && (text[0] == ',' || text[0] == close));
  }

  /// `after_operand` is for an expression such as "(a)<(b)", whose '<' opens nothing.
  std::string_view take_lead(char close, bool after_operand) {
    size_t length = after_operand ? std::min(rest_.find_first_not_of('<'), rest_.size()) : 0;
    while (!ends_item(rest_.substr(length), close)) {
      const std::string_view text = rest_.substr(length);
      if (is_identifier_char(text[0]) || is_opening_bracket(text[0]) ||
          (text[0] == '\'' && word_length(text) > 0)) {
        break;
      }
      length += text.starts_with("->") ? 2U : 1U;
    }
    return take(length);
  }

  bool read_name(NameTree& name, char close, size_t depth) {
    bool after_operand = false;
    while (!ends_item(rest_, close)) {
      const size_t before = rest_.size();
      NamePart part{.lead = take_lead(close, after_operand)};
      part.position = rest_.data();
      part.word = take(word_length(rest_));
      // A demangler puts a blank between "operator<" and its template arguments.
      if (part.is_operator() && rest_.starts_with(" <")) take(1);
      after_operand = false;
      while (rest_.starts_with('(') || rest_.starts_with('[') ||
             (rest_.starts_with('<') && !after_operand)) {
        if (word_length(rest_) > 0) break;
        if (!read_list(part.lists.emplace_back(), depth + 1)) return false;
        after_operand = part.lists.back().open == '(';
      }
      if (rest_.size() == before) return false;
      if (part.word.empty() && part.lists.empty()) part.lead = trim_right(part.lead);
      if (!part.lead.empty() || !part.word.empty() || !part.lists.empty())
        name.parts.push_back(std::move(part));
    }
    return true;
  }

  bool read_list(NameList& list, size_t depth) {
    if (depth > kDeepestNesting) return false;
    list.open = take(1)[0];
    const char close = list.close();
    for (bool more = !trim_left(rest_).starts_with(close); more;
         more = consume_prefix(rest_, ",")) {
      rest_ = trim_left(rest_);
      if (!read_name(list.items.emplace_back(), close, depth)) return false;
    }
    rest_ = trim_left(rest_);
    if (!consume_prefix(rest_, {&close, 1})) return false;
    if (list.open == '(') list.qualifiers = take_qualifiers();
    return true;
  }

  std::string_view take_qualifiers() {
    std::string_view after = rest_;
    for (const std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
      std::string_view text = after;
      if (consume_prefix(text, qualifier) && (text.empty() || !is_identifier_char(text[0])))
        after = text;
    }
    return take(rest_.size() - after.size());
  }

  std::string_view rest_;
};

void append_spelling(const NameTree& name, std::string& text) {
  for (const NamePart& part : name.parts) {
    text.append(part.lead).append(part.word);
    if (part.is_operator() && part.word.ends_with('<') && !part.lists.empty() &&
        part.lists[0].open == '<') {
      text += ' ';
    }
    for (const NameList& list : part.lists) {
      text += list.open;
      for (const NameTree& item : list.items) {
        if (&item != list.items.data()) text += ", ";
        append_spelling(item, text);
      }
      text += list.close();
      text += list.qualifiers;
    }
  }
}

bool has_list(const NamePart& part, char open) {
  return std::ranges::count(part.lists, open, &NameList::open) != 0;
}

bool starts_remark(const NamePart& part) {
  return part.lead.starts_with('@') || (part.lead == " " && part.word.empty() &&
                                        !part.lists.empty() && part.lists[0].open == '[');
}

/// The index of the first part after the return type. The search stops at an operator, because a
/// conversion such as "operator char const*" has a whole type for its name.
size_t start_of_path(const std::vector<NamePart>& parts) {
  size_t start = 0;
  for (size_t index = 0; index < parts.size(); ++index) {
    if (!parts[index].continues_path()) start = index;
    if (parts[index].is_operator()) break;
  }
  return start;
}

}  // namespace

char NameList::close() const {
  if (open == '(') return ')';
  return open == '[' ? ']' : '>';
}

bool NamePart::is_operator() const {
  return word.starts_with(kOperatorWord) && identifier_length(word) == kOperatorWord.size();
}

std::optional<NameTree> parse_name(std::string_view text) { return Parser(text).parse(); }

std::string spell(const NameTree& name) {
  std::string text;
  append_spelling(name, text);
  return text;
}

std::optional<FunctionName> parse_function_name(std::string_view text) {
  std::optional<NameTree> tree = parse_name(text);
  if (!tree) return std::nullopt;
  FunctionName name{.path = std::move(*tree)};
  std::vector<NamePart>& parts = name.path.parts;
  if (const auto remark = std::ranges::find_if(parts, starts_remark); remark != parts.end()) {
    name.remark = text.substr(static_cast<size_t>(remark->lead.data() - text.data()));
    parts.erase(remark, parts.end());
  }
  if (parts.empty()) return std::nullopt;

  const size_t start = start_of_path(parts);
  // Only Rust's "<T as Trait>::f" starts with a bracket.
  if (parts[start].word.empty() && (start + 1 == parts.size() || !has_list(parts[start], '<')))
    return std::nullopt;
  if (NamePart& last = parts.back(); !last.lists.empty() && last.lists.back().open == '(') {
    name.parameters = std::move(last.lists.back());
    last.lists.pop_back();
  }
  const std::string_view before =
      text.substr(0, static_cast<size_t>(parts[start].position - text.data()));
  if (before.ends_with(" to ") || before.ends_with(" for ")) {
    name.prefix = before;
  } else if (!before.empty() &&
             !(before.ends_with(' ') && name.parameters && has_list(parts.back(), '<'))) {
    return std::nullopt;  // Only a template's name has a return type.
  }
  parts.erase(parts.begin(), parts.begin() + static_cast<ptrdiff_t>(start));
  parts[0].lead = {};
  return name;
}

}  // namespace inlinegrind
