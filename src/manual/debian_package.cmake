# Run by CPack on the staged files, to fit them for Debian.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

# Without this tool CPack would go on, and make a package that depends on nothing.
find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps)
  message(FATAL_ERROR "The package's dependencies come from dpkg-shlibdeps; install dpkg-dev")
endif()

# Debian's zsh looks in another directory than one that is built from source.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
