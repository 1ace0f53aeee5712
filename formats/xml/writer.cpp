#include <pugixml.hpp>
#include <sstream>

#include "base/text/wording.h"
#include "formats/common/flat_export.h"
#include "formats/xml/xml.h"

namespace inlinegrind {
namespace {

/// Prints the root's children one at a time, since a whole document takes four times its text.
class RecordPrinter final : public pugi::xml_writer {
 public:
  explicit RecordPrinter(Output& output) : output_(output) {}

  pugi::xml_node begin(const char* name) {
    flush();
    return document_.append_child(name);
  }

  void flush() {
    document_.first_child().print(*this, "  ", pugi::format_indent, pugi::encoding_utf8, 1);
    document_.reset();
  }

  void write(const void* data, size_t size) override {
    output_.write({static_cast<const char*>(data), size});
  }

 private:
  Output& output_;
  pugi::xml_document document_;
};

/// As in protocol buffers, an empty or zero field is left out.
void set_text(pugi::xml_node node, const char* name, std::string_view text) {
  if (!text.empty()) node.append_attribute(name) = escape_bytes(text).c_str();
}
template <class Number>
void set_number(pugi::xml_node node, const char* name, Number number) {
  if (number != 0) node.append_attribute(name) = number;
}
void set_address(pugi::xml_node node, const char* name, uint64_t address) {
  node.append_attribute(name) = fmt::format("{:#x}", address).c_str();
}
void set_type(pugi::xml_node node, const Event& type) {
  set_text(node, "type", type.name);
  set_text(node, "unit", type.unit);
}
template <class Number>
void set_list(pugi::xml_node node, const char* name, const std::vector<Number>& numbers) {
  std::string list;
  for (const Number number : numbers)
    list.append(list.empty() ? "" : " ").append(fmt::format_int(number).c_str());
  node.append_attribute(name) = list.c_str();
}

void write_root_tag(const Metadata& metadata, Output& output) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("profile");
  root.append_attribute("version") = kXmlVersion;
  set_text(root, "default_sample_type", metadata.default_event);
  set_number(root, "period", metadata.period);
  set_number(root, "time_nanos", metadata.time_nanos);
  set_number(root, "duration_nanos", metadata.duration_nanos);
  set_text(root, "drop_frames", metadata.drop_frames);
  set_text(root, "keep_frames", metadata.keep_frames);
  set_text(root, "doc_url", metadata.doc_url);
  std::ostringstream tag;
  root.print(tag, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  const std::string text = tag.str();
  output.print("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n",
               text.substr(0, text.rfind("</")));
}

void write_tables(const FlatTables& tables, RecordPrinter& printer) {
  for (const Event& type : tables.sample_types) set_type(printer.begin("sample_type"), type);
  if (!tables.metadata.period_type.name.empty())
    set_type(printer.begin("period_type"), tables.metadata.period_type);
  for (const std::string& comment : tables.metadata.comments)
    set_text(printer.begin("comment"), "text", comment);
  for (const FlatMapping& mapping : tables.mappings) {
    const pugi::xml_node node = printer.begin("mapping");
    set_number(node, "id", mapping.id);
    set_address(node, "memory_start", mapping.start);
    set_address(node, "memory_limit", mapping.limit);
    set_address(node, "file_offset", mapping.file_offset);
    set_text(node, "filename", mapping.filename);
    set_text(node, "build_id", mapping.build_id);
    set_number(node, "has_functions", mapping.has_functions);
    set_number(node, "has_filenames", mapping.has_filenames);
    set_number(node, "has_line_numbers", mapping.has_line_numbers);
    set_number(node, "has_inline_frames", mapping.has_inline_frames);
  }
  for (const FlatFunction& function : tables.functions) {
    const pugi::xml_node node = printer.begin("function");
    set_number(node, "id", function.id);
    set_text(node, "name", function.name);
    set_text(node, "system_name", function.system_name);
    set_text(node, "filename", function.filename);
    set_number(node, "start_line", function.start_line);
  }
  for (const FlatLocation& location : tables.locations) {
    pugi::xml_node node = printer.begin("location");
    set_number(node, "id", location.id);
    set_number(node, "mapping_id", location.mapping_id);
    set_address(node, "address", location.address);
    set_number(node, "is_folded", location.is_folded);
    set_number(node, "is_restored", location.is_restored);
    for (const FlatLine& line : location.lines) {
      pugi::xml_node child = node.append_child("line");
      set_number(child, "function_id", line.function_id);
      child.append_attribute("line") = line.line;
      set_number(child, "column", line.column);
    }
  }
}

}  // namespace

void write_xml(const WriteContext& context, Output& output) {
  const FlatExport flat(context.profile);
  RecordPrinter printer(output);
  write_root_tag(flat.tables().metadata, output);
  write_tables(flat.tables(), printer);
  flat.for_each_sample([&](const FlatSample& sample) {
    pugi::xml_node node = printer.begin("sample");
    set_list(node, "location_ids", sample.location_ids);
    set_list(node, "values", sample.values);
    for (const FlatLabel& label : sample.labels) {
      pugi::xml_node child = node.append_child("label");
      set_text(child, "key", label.key);
      set_text(child, "str", label.text);
      if (label.text.empty()) child.append_attribute("num") = label.number;
      set_text(child, "num_unit", label.unit);
    }
  });
  printer.flush();
  output.write("</profile>\n");
}

}  // namespace inlinegrind
