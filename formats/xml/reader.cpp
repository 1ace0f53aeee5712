#include <algorithm>
#include <deque>
#include <pugixml.hpp>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/common/flat_import.h"
#include "formats/xml/xml.h"

namespace inlinegrind {
namespace {

template <class Number>
Number to_number(std::string_view word, std::string_view attribute) {
  const bool is_hex = consume_prefix(word, "0x");
  const auto number = parse_number<Number>(word, is_hex ? 16 : 10);
  if (!number) throw Error("{} in {} is not a number in range", excerpt(word), attribute);
  return *number;
}

template <class Number>
Number number_of(pugi::xml_node node, const char* name) {
  return to_number<Number>(trim(node.attribute(name).as_string("0")), name);
}

template <class Number>
void read_list(pugi::xml_node node, const char* name, std::vector<Number>& numbers) {
  numbers.clear();
  for (std::string_view rest = node.attribute(name).value(), word;
       !(word = take_word(rest)).empty();) {
    check_stack_depth(numbers.size() + 1);
    numbers.push_back(to_number<Number>(word, name));
  }
}

class XmlReader {
 public:
  void read(pugi::xml_node root, const ReadContext& context) {
    current_ = root;
    if (std::string_view(root.name()) != "profile")
      throw Error("unknown format: the XML's root is <{}>, not <profile>", root.name());
    if (const auto version = number_of<int64_t>(root, "version"); version != kXmlVersion) {
      throw Error("the XML has version {}, and this inlinegrind reads version {}", version,
                  kXmlVersion);
    }
    read_metadata(root);
    for (const pugi::xml_node node : root.children()) read_table_entry(current_ = node);
    current_ = root;
    FlatImport import(tables_, context.builder);
    FlatSample sample;
    for (const pugi::xml_node node : root.children("sample")) {
      current_ = node;
      read_list(node, "location_ids", sample.location_ids);
      read_list(node, "values", sample.values);
      sample.labels.clear();
      for (const pugi::xml_node label : node.children("label")) {
        sample.labels.push_back({text(label, "key"), text(label, "str"),
                                 number_of<int64_t>(label, "num"), text(label, "num_unit")});
      }
      import.add(sample);
    }
    import.finish();
  }

  ptrdiff_t offset() const { return current_.offset_debug(); }

 private:
  std::string_view text(pugi::xml_node node, const char* name) {
    const std::string_view value = node.attribute(name).value();
    return contains(value, "\\x") ? unescaped_.emplace_back(unescape_bytes(value)) : value;
  }
  std::string copy(pugi::xml_node node, const char* name) { return std::string(text(node, name)); }

  void read_metadata(pugi::xml_node root) {
    Metadata& metadata = tables_.metadata;
    metadata.default_event = text(root, "default_sample_type");
    metadata.period = number_of<int64_t>(root, "period");
    metadata.time_nanos = number_of<int64_t>(root, "time_nanos");
    metadata.duration_nanos = number_of<int64_t>(root, "duration_nanos");
    metadata.drop_frames = text(root, "drop_frames");
    metadata.keep_frames = text(root, "keep_frames");
    metadata.doc_url = text(root, "doc_url");
  }

  void read_table_entry(pugi::xml_node node) {
    const std::string_view kind = node.name();
    const auto number = [&](const char* name) { return number_of<uint64_t>(node, name); };
    if (kind == "sample_type") {
      tables_.sample_types.push_back({copy(node, "type"), copy(node, "unit")});
    } else if (kind == "period_type") {
      tables_.metadata.period_type = {copy(node, "type"), copy(node, "unit")};
    } else if (kind == "comment") {
      tables_.metadata.comments.push_back(copy(node, "text"));
    } else if (kind == "mapping") {
      tables_.mappings.push_back({number("id"), number("memory_start"), number("memory_limit"),
                                  number("file_offset"), copy(node, "filename"),
                                  copy(node, "build_id")});
    } else if (kind == "function") {
      tables_.functions.push_back({number("id"), text(node, "name"), text(node, "system_name"),
                                   text(node, "filename"), number_of<int64_t>(node, "start_line")});
    } else if (kind == "location") {
      FlatLocation& location = tables_.locations.emplace_back(
          FlatLocation{number("id"), number("mapping_id"), number("address")});
      location.is_folded = node.attribute("is_folded").as_bool();
      location.is_restored = node.attribute("is_restored").as_bool();
      for (const pugi::xml_node line : node.children("line")) {
        location.lines.push_back({number_of<uint64_t>(line, "function_id"),
                                  number_of<int64_t>(line, "line"),
                                  number_of<int64_t>(line, "column")});
      }
    } else if (kind != "sample") {
      throw Error("<{}> has no place in a profile", kind);
    }
  }

  FlatTables tables_;
  std::deque<std::string> unescaped_;
  pugi::xml_node current_;
};

}  // namespace

bool is_xml(std::string_view head) {
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  return head.starts_with("<?xml") || head.starts_with("<profile") || head.starts_with("<!--");
}

void read_xml(Input& input, const ReadContext& context) {
  ExpansionBudget& budget = context.builder.budget();
  const std::string text = budget.read_all(input);
  // Charge one entry for each tag, with the text after it, and half of one for each attribute.
  budget.add_entries(
      static_cast<uint64_t>(std::ranges::count(text, '<') + std::ranges::count(text, '=') / 2));
  const auto line_at = [&](ptrdiff_t offset) {
    return 1 + std::count(text.begin(),
                          text.begin() + std::clamp<ptrdiff_t>(offset, 0, std::ssize(text)), '\n');
  };
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) {
    throw Error("line {}: the XML is damaged or cut short: {}", line_at(result.offset),
                result.description());
  }
  XmlReader reader;
  try {
    reader.read(document.document_element(), context);
  } catch (Error& error) {
    error.add_place(fmt::format("line {}", line_at(reader.offset())));
    throw;
  }
}

}  // namespace inlinegrind
