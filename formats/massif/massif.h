#pragma once

#include "formats/format.h"

// The snapshots of Valgrind's Massif.
namespace inlinegrind {

bool is_massif(std::string_view head);
void read_massif(Input& input, const ReadContext& context);

inline const Format kMassifFormat{
    .name = "massif",
    .input_title = "Massif's snapshots",
    .signature = Signature::kKeyword,
    .recognizes = is_massif,
    .read = read_massif,
};

}  // namespace inlinegrind
