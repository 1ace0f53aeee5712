# The manual page, the completions, installation, the Debian package and the archive.
include(GNUInstallDirs)

add_executable(inlinegrind-manual src/manual/main.cpp)
target_link_libraries(inlinegrind-manual PRIVATE inlinegrind-cli)

function(add_document kind file destination)
  set(path ${PROJECT_BINARY_DIR}/manual/${file})
  add_custom_command(OUTPUT ${path}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/manual
    COMMAND inlinegrind-manual ${kind} > ${path}
    DEPENDS inlinegrind-manual)
  add_custom_target(manual-${kind} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${destination})
endfunction()

# Making these takes running a program that was just built.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_document(man inlinegrind.1 ${CMAKE_INSTALL_MANDIR}/man1)
  add_document(bash inlinegrind ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  add_document(zsh _inlinegrind ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
add_custom_target(options-page
  COMMAND inlinegrind-manual markdown > ${PROJECT_SOURCE_DIR}/docs/options.md)

install(TARGETS inlinegrind)
install(FILES formats/xml/profile.xsd DESTINATION ${CMAKE_INSTALL_DATADIR}/inlinegrind)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The inlinegrind project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Reads perf.data, perf script text, callgrind, pprof and folded stacks, and\nwrites them for KCachegrind, pprof, flame graphs and the terminal.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "linux-perf, libdebuginfod1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "kcachegrind, graphviz, valgrind")
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
set(CPACK_INLINEGRIND_BINDIR ${CMAKE_INSTALL_BINDIR})
set(CPACK_INLINEGRIND_DOCDIR ${CMAKE_INSTALL_DOCDIR})
# A file from each library whose code is in the program itself, so that the archive has its licence.
set(CPACK_INLINEGRIND_BUILT_IN
  ${iberty_LIBRARY} ${protozero_INCLUDE_DIR}/protozero/pbf_reader.hpp
  ${rapidjson_INCLUDE_DIR}/rapidjson/reader.h ${utf_INCLUDE_DIR}/boost/locale/utf.hpp
  ${zydis_INCLUDE_DIR}/Zycore/Defines.h)
set(CPACK_PRE_BUILD_SCRIPTS
  ${CMAKE_CURRENT_LIST_DIR}/debian_package.cmake ${CMAKE_CURRENT_LIST_DIR}/archive.cmake)
include(CPack)
