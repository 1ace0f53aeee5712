# Turns the page's markup, style and script into page_assets.cpp. The script's modules
# are joined in the order of their names, without their imports and with main.mjs last, so their
# top-level names must differ.
set(page_directory ${CMAKE_CURRENT_LIST_DIR})

# Sets page_NAME to the text of the files, and page_NAME_hash to its SHA-256 as C escapes.
function(join_page_files name)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} part)
    string(REGEX REPLACE "\nimport [^;]*;" "" part "\n${part}")
    string(APPEND text "${part}")
  endforeach()
  string(SHA256 hash "${text}")
  string(REGEX REPLACE "(..)" "\\\\x\\1" hash ${hash})
  set(page_${name} "${text}" PARENT_SCOPE)
  set(page_${name}_hash ${hash} PARENT_SCOPE)
endfunction()

file(GLOB page_styles CONFIGURE_DEPENDS ${page_directory}/style/*.css)
file(GLOB page_modules CONFIGURE_DEPENDS ${page_directory}/script/*/*.mjs)
list(APPEND page_modules ${page_directory}/script/main.mjs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${page_directory}/page.html ${page_styles} ${page_modules})

file(READ ${page_directory}/page.html page_markup)
join_page_files(style ${page_styles})
join_page_files(script ${page_modules})
configure_file(${page_directory}/page_assets.cpp.in page_assets.cpp @ONLY)
target_sources(inlinegrind-formats PRIVATE ${PROJECT_BINARY_DIR}/page_assets.cpp)
