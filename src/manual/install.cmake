# The manual page, the completions, installation and the Debian package.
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

add_document(man inlinegrind.1 ${CMAKE_INSTALL_MANDIR}/man1)
add_document(bash inlinegrind ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
add_document(zsh _inlinegrind ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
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
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_package.cmake)
include(CPack)
