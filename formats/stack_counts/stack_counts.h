#pragma once

#include "formats/format.h"

// The stacks that bpftrace, BCC and DTrace print: a frame on each line, leaf first, and a count.
namespace inlinegrind {

bool is_bpftrace(std::string_view head);
void read_bpftrace(Input& input, const ReadContext& context);

bool is_stack_blocks(std::string_view head);
void read_stack_blocks(Input& input, const ReadContext& context);

inline const Format kBpftraceFormat{
    .name = "bpftrace",
    .input_title = "bpftrace's stacks",
    .signature = Signature::kStructure,
    .recognizes = is_bpftrace,
    .read = read_bpftrace,
};

inline const Format kStackBlocksFormat{
    .name = "bcc",
    .input_title = "BCC's or DTrace's stacks",
    .signature = Signature::kStructure,
    .recognizes = is_stack_blocks,
    .read = read_stack_blocks,
};

}  // namespace inlinegrind
