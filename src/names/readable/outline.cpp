// A name is printed with no level of arguments, then with one more each time, for as long as it
// fits. The namespaces of the arguments are added last, if there is still room. A required argument
// below the last level is shown without the templates around it: "visit<…Circle…>".

#include "names/readable/outline.h"

#include <algorithm>

#include "base/text/text.h"
#include "names/readable/simplify.h"

namespace inlinegrind {
namespace {

constexpr size_t kComfortableLength = 60;
constexpr std::string_view kEllipsis = "…";

/// Whether a scope may be dropped. One with arguments is a type, and the one before a closure is
/// its function, so both stay.
bool is_namespace(const std::vector<NamePart>& parts, size_t index) {
  return index + 1 < parts.size() && parts[index + 1].continues_path() &&
         parts[index].lists.empty() && !is_closure(parts[index]) && !is_closure(parts[index + 1]) &&
         !parts[index + 1].word.empty();
}

class Printer {
 public:
  Printer(const RequiredParts& required, Scopes of_arguments)
      : required_(required), of_arguments_(of_arguments) {}

  std::string text;
  bool has_elided = false;

  void print(const FunctionName& name, size_t levels) {
    text += name.prefix;
    print(name.path, levels, Scopes::kShown);
    if (required_.parameters && name.parameters) print_arguments(*name.parameters, levels);
    text += name.remark;
  }

  void print(const NameTree& name, size_t levels, Scopes scopes) {
    bool has_lead = false;
    for (size_t index = 0; index < name.parts.size(); ++index) {
      const NamePart& part = name.parts[index];
      if (!has_lead) text += part.lead;
      has_lead = scopes == Scopes::kDropped && is_namespace(name.parts, index);
      if (has_lead) continue;
      text += part.word;
      if (part.word.ends_with('<') && !part.lists.empty()) text += ' ';
      for (const NameList& list : part.lists) {
        // Brackets after no name are no arguments, but a cast, a tuple or Rust's "<T as Trait>".
        if (part.word.empty() && !part.continues_path()) {
          print_whole(list, levels, list.open == '<' ? Scopes::kDropped : scopes);
        } else {
          print_arguments(list, levels);
        }
      }
    }
  }

 private:
  void print_item(const NameTree& item, size_t levels, Scopes scopes) {
    const auto found = required_.arguments.find(&item);
    print(item, levels,
          found != required_.arguments.end() ? std::max(found->second, scopes) : scopes);
  }

  void print_whole(const NameList& list, size_t levels, Scopes scopes) {
    text += list.open;
    for (const NameTree& item : list.items) {
      if (&item != list.items.data()) text += ", ";
      print_item(item, levels, scopes);
    }
    text += list.close();
    text += list.qualifiers;
  }

  void print_arguments(const NameList& list, size_t levels) {
    if (levels > 0) return print_whole(list, levels - 1, of_arguments_);
    text += list.open;
    bool is_eliding = false;
    for (const NameTree& item : list.items) {
      const bool is_required = required_.arguments.contains(&item);
      if (!is_required && is_eliding) {
        print_required_inside(item);
        continue;
      }
      if (&item != list.items.data()) text += ", ";
      is_eliding = !is_required;
      if (is_required) {
        print_item(item, 0, of_arguments_);
      } else {
        has_elided = true;
        text += kEllipsis;
        print_required_inside(item);
      }
    }
    text += list.close();
    text += list.qualifiers;
  }

  void print_required_inside(const NameTree& name) {
    if (required_.arguments.empty()) return;
    for (const NamePart& part : name.parts) {
      for (const NameList& list : part.lists) {
        for (const NameTree& item : list.items) {
          if (required_.arguments.contains(&item)) {
            print_item(item, 0, of_arguments_);
            text += kEllipsis;
          } else {
            print_required_inside(item);
          }
        }
      }
    }
  }

  const RequiredParts& required_;
  Scopes of_arguments_;
};

}  // namespace

std::string outline(const FunctionName& name, const RequiredParts& required) {
  const auto printed = [&](size_t levels, Scopes scopes) {
    Printer printer(required, scopes);
    printer.print(name, levels);
    return std::pair(std::move(printer.text), printer.has_elided);
  };
  size_t levels = 0;
  auto best = printed(levels, Scopes::kDropped);
  for (; best.second; ++levels) {
    auto deeper = printed(levels + 1, Scopes::kDropped);
    if (length_of(deeper.first) > kComfortableLength) break;
    best = std::move(deeper);
  }
  const std::string qualified = printed(levels, Scopes::kShown).first;
  return length_of(qualified) <= kComfortableLength ? qualified : best.first;
}

std::string head_of(const NameTree& argument, Scopes scopes) {
  const RequiredParts none;
  Printer printer(none, scopes);
  printer.print(argument, 0, scopes);
  return std::move(printer.text);
}

}  // namespace inlinegrind
