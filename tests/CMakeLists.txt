find_package(doctest REQUIRED)
include(doctest)

add_compile_options(-Wno-shadow -Wno-conversion)

# The tests spend their time in other processes, so compile time matters more than run time.
function(use_test_settings target)
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE doctest::doctest fmt::fmt pugixml::pugixml)
endfunction()

set(test_headers ${standard_headers} <ostream> <random> <regex> <doctest/doctest.h>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(inlinegrind-test-support OBJECT ${support_sources})
use_test_settings(inlinegrind-test-support)
target_precompile_headers(inlinegrind-test-support PRIVATE ${test_headers})
set_source_files_properties(support/main.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(
  inlinegrind-test-support
  PRIVATE INLINEGRIND_PROGRAM="$<TARGET_FILE:inlinegrind>" INLINEGRIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
          INLINEGRIND_TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")

# Black-box tests run the program as a user does and link none of its libraries. The environment
# variable INLINEGRIND_PROGRAM points them at another build.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER test_sources EXCLUDE REGEX "^unit/")
add_executable(inlinegrind-tests ${test_sources})
use_test_settings(inlinegrind-tests)
target_precompile_headers(inlinegrind-tests PRIVATE ${test_headers})
target_link_libraries(inlinegrind-tests PRIVATE inlinegrind-test-support)
add_dependencies(inlinegrind-tests inlinegrind)
doctest_discover_tests(inlinegrind-tests PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180)

find_program(NODE node)
if(NODE)
  add_test(NAME browser COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/browser/run.mjs)
  set_tests_properties(browser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT INLINEGRIND_DEFAULT_PROGRAM=$<TARGET_FILE:inlinegrind>)
endif()

# Unit tests call the libraries. Their names start with "unit/".
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(inlinegrind-unit-tests ${unit_sources})
use_test_settings(inlinegrind-unit-tests)
target_precompile_headers(inlinegrind-unit-tests PRIVATE ${test_headers} ${abseil_headers})
target_link_libraries(inlinegrind-unit-tests PRIVATE inlinegrind-test-support inlinegrind-cli)
doctest_discover_tests(inlinegrind-unit-tests TEST_PREFIX unit/
                       PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180)

# Each file in tools/ that has a main() is a program, such as branch-stepper. They share the rest.
add_library(inlinegrind-test-tools STATIC)
target_include_directories(inlinegrind-test-tools PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(inlinegrind-test-tools PUBLIC dep::zydis dep::elfutils fmt::fmt)
file(GLOB tool_sources CONFIGURE_DEPENDS tools/*.cpp)
foreach(source IN LISTS tool_sources)
  file(STRINGS ${source} main REGEX "^int main\\(")
  if(main)
    cmake_path(GET source STEM stem)
    string(REPLACE _ - tool ${stem})
    add_executable(${tool} ${source})
    target_link_libraries(${tool} PRIVATE inlinegrind-test-tools)
    add_dependencies(inlinegrind-tests ${tool})
  else()
    target_sources(inlinegrind-test-tools PRIVATE ${source})
  endif()
endforeach()
