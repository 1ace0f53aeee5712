#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/format.h"

namespace inlinegrind {

struct Format {
  std::string_view name;
  /// Whether the first bytes of an input are in this format. Null if it is only written.
  bool (*recognizes)(std::string_view head) = nullptr;
  void (*read)(Input& input, const ReadContext& context) = nullptr;
  /// Null if the format is only read.
  void (*write)(const WriteContext& context, Output& output) = nullptr;
  /// The endings of file names that select it for output, separated by blanks.
  std::string_view endings;
  /// The writer needs stacks, and so a call graph's have to be estimated.
  bool needs_stacks = true;
};

std::span<const Format> all_formats();

/// Null if no format of that name can be written.
const Format* output_format(std::string_view name);
/// By the file name's ending, and otherwise callgrind.
const Format& output_format_for(std::string_view path);

/// Recognizes the input by its content and reads it. Messages call it `name`.
void read_input(const std::string& path, const std::string& name, const ReadContext& context,
                std::atomic<uint64_t>* progress);

}  // namespace inlinegrind
