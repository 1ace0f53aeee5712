#pragma once

#include "formats/format.h"

// The JSON of Valgrind's DHAT, which Rust's dhat crate writes too.
namespace inlinegrind {

bool is_dhat(std::string_view head);
void read_dhat(Input& input, const ReadContext& context);

inline const Format kDhatFormat{
    .name = "dhat",
    .input_title = "DHAT's JSON",
    .signature = Signature::kKeyword,
    .recognizes = is_dhat,
    .read = read_dhat,
};

}  // namespace inlinegrind
