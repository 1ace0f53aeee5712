# Run by CPack on the staged files, to make an archive that needs nothing but the C library. It adds
# the other libraries that the program loads, and the licences of all that it is made of.
cmake_policy(VERSION 3.20)
if(NOT CPACK_GENERATOR MATCHES "^(T[A-Z0-9]+|ZIP)$")
  return()
endif()

find_program(patchelf patchelf REQUIRED)
find_program(dpkg_query dpkg-query REQUIRED)

set(root ${CPACK_TEMPORARY_DIRECTORY})
set(program ${root}/${CPACK_INLINEGRIND_BINDIR}/inlinegrind)
set(bundle ${root}/lib/inlinegrind)
set(licences ${root}/${CPACK_INLINEGRIND_DOCDIR}/licenses)
file(MAKE_DIRECTORY ${bundle} ${licences})

# The parts of the C library must be those of the host's loader.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld(-linux.*|64)?\\.so" "^lib(c|m|dl|pthread|rt)\\.so")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME soname)
  file(REAL_PATH ${library} real)
  configure_file(${real} ${bundle}/${soname} COPYONLY)
endforeach()

# DT_RPATH, unlike DT_RUNPATH, also serves the libraries' own needs, so they stay unmodified. It
# outranks the host's LD_LIBRARY_PATH, and no program that inlinegrind starts inherits it.
file(RELATIVE_PATH way ${root}/${CPACK_INLINEGRIND_BINDIR} ${bundle})
execute_process(COMMAND ${patchelf} --force-rpath --set-rpath "$ORIGIN/${way}" ${program}
  COMMAND_ERROR_IS_FATAL ANY)

# Sets `result` to the Debian package that holds a file.
function(package_of file result)
  file(REAL_PATH ${file} real)
  # Packages list some of /usr/lib under /lib.
  string(REGEX REPLACE "^/usr/lib/" "*/lib/" pattern ${real})
  execute_process(COMMAND ${dpkg_query} --search ${pattern} OUTPUT_VARIABLE found)
  if(NOT found MATCHES "^([^ ,]+)(, [^ ]+)*: /")
    message(FATAL_ERROR "${real} is from no Debian package, so its licence is unknown")
  endif()
  set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

set(rows "")
foreach(file IN LISTS libraries CPACK_INLINEGRIND_BUILT_IN)
  package_of(${file} package)
  execute_process(
    COMMAND ${dpkg_query} --show [[--showformat=${Package};${source:Package};${source:Version}]]
            ${package}
    OUTPUT_VARIABLE fields COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT fields name source version)
  configure_file(/usr/share/doc/${name}/copyright ${licences}/${source}.txt COPYONLY)
  set(part "In the program")
  if(file IN_LIST libraries)
    cmake_path(GET file FILENAME part)
  endif()
  list(APPEND rows "| ${part} | ${source}.txt | ${source}=${version} |")
endforeach()
list(SORT rows)
list(JOIN rows "\n" rows)
# Debian's copyright files refer to these texts.
file(COPY /usr/share/common-licenses DESTINATION ${licences})
configure_file(${CMAKE_CURRENT_LIST_DIR}/licenses.md.in ${licences}/README.md @ONLY)
