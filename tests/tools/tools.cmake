# branch-stepper stands in for branch-record hardware.
find_package(zydis REQUIRED)
add_executable(branch-stepper
  ${CMAKE_CURRENT_LIST_DIR}/branch_stepper.cpp
  ${CMAKE_CURRENT_LIST_DIR}/trace_recorder.cpp
  ${CMAKE_CURRENT_LIST_DIR}/tracee.cpp)
set_target_properties(branch-stepper PROPERTIES UNITY_BUILD ON)
target_compile_features(branch-stepper PRIVATE cxx_std_20)
target_link_libraries(branch-stepper PRIVATE Zydis::Zydis)

add_dependencies(inlinegrind-tests branch-stepper)
