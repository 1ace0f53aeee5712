#pragma once

#include "formats/format.h"

// pprof's profile.proto.
namespace inlinegrind {

bool is_pprof(std::string_view head);
void read_pprof(Input& input, const ReadContext& context);
void write_pprof(const WriteContext& context, Output& output);

inline const Format kPprofFormat{
    .name = "pprof",
    .input_title = "pprof",
    .signature = Signature::kStructure,
    .recognizes = is_pprof,
    .read = read_pprof,
    .configure = [](const OptionValues&) { return Writer{write_pprof, {.runs = true}}; },
    .endings = {".pprof", ".pb.gz"},
    .rarer_endings = {".pb", ".pprof.gz"},
    .default_path = "inlined.{}.pb.gz",
};

}  // namespace inlinegrind
