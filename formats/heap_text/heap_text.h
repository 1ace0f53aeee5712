#pragma once

#include "formats/format.h"

// The heap profiles that allocators write as text. Both kinds descend from gperftools' format.
namespace inlinegrind {

bool is_jemalloc_heap(std::string_view head);
bool is_legacy_heap(std::string_view head);
void read_heap_text(Input& input, const ReadContext& context);

inline const Format kJemallocFormat{
    .name = "jemalloc",
    .input_title = "jemalloc's heap profile",
    .signature = Signature::kKeyword,
    .recognizes = is_jemalloc_heap,
    .read = read_heap_text,
};

inline const Format kLegacyHeapFormat{
    .name = "heap-text",
    .input_title = "tcmalloc's or Go's heap text",
    .signature = Signature::kKeyword,
    .recognizes = is_legacy_heap,
    .read = read_heap_text,
};

}  // namespace inlinegrind
