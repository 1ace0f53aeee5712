#pragma once

#include <string_view>

namespace inlinegrind {

/// Throws an Error that names the format and a way on, if `head` starts a file that another tool
/// wrote and that no reader here understands.
void refuse_foreign_format(std::string_view head);

}  // namespace inlinegrind
