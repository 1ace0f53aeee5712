#pragma once

#include <array>

#include "formats/format.h"

// One web page that holds the profile and the script that shows it.
namespace inlinegrind {

Writer configure_html(const OptionValues& options);

inline constexpr std::array kHtmlOptions = {
    Option{"no-source", "", "Leave the text of source files out of the page."},
};

inline constexpr Format kHtmlFormat{
    .name = "html",
    .configure = configure_html,
    .options = {"Web page", kHtmlOptions},
    .shared_options = "weight",
    .endings = ".html",
    .rarer_endings = ".htm",
    .default_path = "inlined.{}.html",
    .viewer = {"xdg-open sensible-browser", "a browser and a display"},
};

}  // namespace inlinegrind
