#pragma once

#include "formats/format.h"
#include "formats/html/json_text.h"

namespace inlinegrind {

/// All that the page's script knows. `PageData` in script/model/data.mjs describes its shape.
Json page_data(const WriteContext& context, bool embeds_source);

}  // namespace inlinegrind
