#pragma once

#include <cstddef>

// Bounds on input, far above real use. docs/inputs.md states them for users.
namespace inlinegrind {

constexpr size_t kMaxLineBytes = size_t{16} << 20;
constexpr size_t kMaxStackDepth = 100'000;
constexpr size_t kMaxInlineDepth = 1'000;
constexpr size_t kMaxEvents = 2'000;

}  // namespace inlinegrind
