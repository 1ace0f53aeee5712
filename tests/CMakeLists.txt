# Black-box tests: they run the program as a user does and link none of its libraries. The
# environment variable INLINEGRIND_PROGRAM points them at another build.
find_package(doctest REQUIRED)
include(doctest)

# The tests spend their time in other processes, so compile time matters more than run time.
function(use_test_settings target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  target_compile_options(${target} PRIVATE -O0 -g0 -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${INLINEGRIND_WERROR}>:-Werror>)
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
  PRIVATE INLINEGRIND_PROGRAM="$<TARGET_FILE:inlinegrind>" INLINEGRIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
          INLINEGRIND_TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(inlinegrind-tests ${test_sources})
use_test_settings(inlinegrind-tests)
target_link_libraries(inlinegrind-tests PRIVATE inlinegrind-test-support)

# branch-stepper stands in for branch-record hardware.
file(GLOB stepper_sources CONFIGURE_DEPENDS tools/*.cpp)
add_executable(branch-stepper ${stepper_sources})
set_target_properties(branch-stepper PROPERTIES UNITY_BUILD ON)
target_link_libraries(branch-stepper PRIVATE dep::zydis)

add_dependencies(inlinegrind-tests inlinegrind branch-stepper)
doctest_discover_tests(inlinegrind-tests PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180)
