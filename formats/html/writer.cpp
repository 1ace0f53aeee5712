// Nothing from the profile is written as markup: it all goes into one block of base64, which the
// script unpacks and shows as text. The policy lets only this one script and style run.
#include <absl/strings/escaping.h>

#include "formats/common/gzip.h"
#include "formats/html/html.h"
#include "formats/html/page_assets.h"
#include "formats/html/page_data.h"

namespace inlinegrind {
namespace {

std::string base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

void write_page(const WriteContext& context, bool embeds_source, Output& output) {
  output.print(fmt::runtime(kPageMarkup), fmt::arg("style", kPageStyle.text),
               fmt::arg("style_hash", base64(kPageStyle.sha256)),
               fmt::arg("script", kPageScript.text),
               fmt::arg("script_hash", base64(kPageScript.sha256)),
               fmt::arg("data", base64(gzip(page_data(context, embeds_source).text))));
}

}  // namespace

Writer configure_html(const OptionValues& options) {
  const bool embeds_source = !options.has(option::kNoSource);
  return {[embeds_source](const WriteContext& context, Output& output) {
            write_page(context, embeds_source, output);
          },
          {.time = TimeDetail::kBuckets, .inputs = true, .losses = true, .readable_names = true}};
}

}  // namespace inlinegrind
