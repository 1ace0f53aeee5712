# scripts/fuzz builds and runs these.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

function(add_fuzzer name)
  add_executable(fuzz-${name} ${ARGN})
  target_link_libraries(fuzz-${name} PRIVATE inlinegrind-cli)
  target_precompile_headers(fuzz-${name} REUSE_FROM inlinegrind-base)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

# These take the format or the decoder from the environment variable FUZZ_TARGET.
add_fuzzer(readers readers_fuzzer.cpp)
add_fuzzer(decoders decoders_fuzzer.cpp)

# Coverage of the mutator would tell nothing, so it is built without the libraries' options.
add_library(fuzz-mutator STATIC perf_file.cpp record_mutator.cpp)
# Only one of its files needs libFuzzer, which shrink-recording lacks.
set_target_properties(fuzz-mutator PROPERTIES UNITY_BUILD OFF)
target_include_directories(fuzz-mutator
  PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz-mutator PUBLIC fmt::fmt dep::zstd)

add_fuzzer(records readers_fuzzer.cpp)
target_link_libraries(fuzz-records PRIVATE fuzz-mutator)
target_link_options(fuzz-records PRIVATE LINKER:--undefined=LLVMFuzzerCustomMutator)

add_executable(shrink-recording shrink_recording.cpp)
target_link_libraries(shrink-recording PRIVATE fuzz-mutator)
