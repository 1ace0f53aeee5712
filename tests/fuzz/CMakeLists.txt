# scripts/fuzz builds and runs these.
function(add_fuzzer name source)
  add_executable(fuzz-${name} ${source})
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz-${name} PRIVATE inlinegrind-formats)
  target_precompile_headers(fuzz-${name} REUSE_FROM inlinegrind-base)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

# These two take the format or the decoder from the environment variable FUZZ_TARGET.
add_fuzzer(readers readers_fuzzer.cpp)
add_fuzzer(decoders decoders_fuzzer.cpp)
