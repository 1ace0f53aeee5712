# Black-box tests: they run the program as a user does and link none of its libraries. This
# directory therefore also configures alone, given -DINLINEGRIND_PROGRAM=path.
cmake_minimum_required(VERSION 3.22)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(inlinegrind-tests LANGUAGES CXX)
  enable_testing()
endif()

set(INLINEGRIND_PROGRAM "" CACHE FILEPATH "Program to test in place of the one built here")
set(INLINEGRIND_TEST_GLOB "*_test.cpp" CACHE STRING "Test files to build")

find_package(doctest REQUIRED)
find_package(fmt REQUIRED)
find_package(pugixml REQUIRED)
include(doctest)

if(INLINEGRIND_PROGRAM)
  set(program_under_test "${INLINEGRIND_PROGRAM}")
elseif(TARGET inlinegrind)
  set(program_under_test "$<TARGET_FILE:inlinegrind>")
else()
  message(FATAL_ERROR "Name the program to test with -DINLINEGRIND_PROGRAM=path")
endif()
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH project_root)

# The tests spend their time in other processes, so compile time matters more than run time.
function(use_test_settings target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16
                                             CXX_EXTENSIONS OFF)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE -O0 -g0 -Wall -Wextra -Wno-missing-field-initializers)
  target_compile_definitions(${target} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE doctest::doctest fmt::fmt pugixml::pugixml)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(inlinegrind-test-support OBJECT ${support_sources})
use_test_settings(inlinegrind-test-support)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(
  inlinegrind-test-support
  PRIVATE INLINEGRIND_PROGRAM="${program_under_test}" INLINEGRIND_SOURCE_DIR="${project_root}"
          INLINEGRIND_TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS ${INLINEGRIND_TEST_GLOB})
add_executable(inlinegrind-tests ${test_sources})
use_test_settings(inlinegrind-tests)
target_link_libraries(inlinegrind-tests PRIVATE inlinegrind-test-support)
if(NOT INLINEGRIND_PROGRAM)
  add_dependencies(inlinegrind-tests inlinegrind)
endif()

include(tools/tools.cmake OPTIONAL)

doctest_discover_tests(inlinegrind-tests PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180)
