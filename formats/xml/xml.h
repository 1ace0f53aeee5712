#pragma once

#include "formats/format.h"

// pprof's tables as XML; profile.xsd defines it.
namespace inlinegrind {

/// Raised only for a change that older readers would misread.
constexpr int kXmlVersion = 1;

bool is_xml(std::string_view head);
void read_xml(Input& input, const ReadContext& context);
void write_xml(const WriteContext& context, Output& output);

inline const Format kXmlFormat{
    .name = "xml",
    .input_title = "inlinegrind's XML",
    .recognizes = is_xml,
    .read = read_xml,
    .configure = [](const OptionValues&) { return Writer{write_xml, {.runs = true}}; },
    .endings = {".xml"},
};

}  // namespace inlinegrind
