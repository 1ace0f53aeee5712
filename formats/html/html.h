#pragma once

#include "formats/format.h"

// One web page that holds the profile and the script that shows it.
namespace inlinegrind {

Writer configure_html(const OptionValues& options);

namespace option {
inline constexpr Switch kNoSource("no-source",
                                  "Leave source text and machine code out of the page.");
}  // namespace option

inline const Format kHtmlFormat{
    .name = "html",
    .configure = configure_html,
    .writer_options = {"Web page", {&option::kNoSource}},
    .shared_options = {&option::kWeight},
    .endings = {".html"},
    .rarer_endings = {".htm"},
    .default_path = "inlined.{}.html",
    .viewer = {{"xdg-open", "sensible-browser"}, "a browser and a display"},
};

}  // namespace inlinegrind
