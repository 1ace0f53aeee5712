cmake_minimum_required(VERSION 3.20)
project(inlinegrind VERSION 2.0.0 LANGUAGES CXX
        DESCRIPTION "Converts profiles, with every inlined function a real call")

option(INLINEGRIND_TESTS "Build the tests" OFF)
option(INLINEGRIND_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)
option(INLINEGRIND_WERROR "Treat warnings as errors" OFF)
set(INLINEGRIND_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's compile time goes into its headers, so files are compiled several at a time. Two
# files of one layer may therefore not use the same local name. -DCMAKE_UNITY_BUILD=OFF gives editors
# a command for each file.
option(CMAKE_UNITY_BUILD "Compile the sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "Files in a batch; 0 is a whole layer")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(absl REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(fmt 9 REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)

# Defines the target dep::NAME for a library that ships no usable CMake package.
function(find_dependency_by_files name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(dep::${name} INTERFACE IMPORTED)
  target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(dep::${name} INTERFACE ${${library}_LIBRARY})
  endforeach()
endfunction()

find_dependency_by_files(bzip2 bzlib.h bz2)
find_dependency_by_files(debuginfod elfutils/debuginfod.h)
find_dependency_by_files(deflate libdeflate.h deflate)
find_dependency_by_files(elfutils elfutils/libdw.h dw elf)
find_dependency_by_files(iberty libiberty/demangle.h iberty)
find_dependency_by_files(lzma lzma.h lzma)
find_dependency_by_files(md md5.h md)
find_dependency_by_files(protozero protozero/pbf_reader.hpp)
find_dependency_by_files(rapidjson rapidjson/reader.h)
find_dependency_by_files(re2 re2/re2.h re2)
find_dependency_by_files(utf boost/locale/utf.hpp)
find_dependency_by_files(zlib zlib.h z)
find_dependency_by_files(zstd zstd.h zstd)
find_dependency_by_files(zydis Zydis/Zydis.h Zydis)

# Aggregates are initialized with only the fields that differ from their defaults. Clang's
# -Wconversion covers signs, and GCC's does not.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers $<$<BOOL:${INLINEGRIND_WERROR}>:-Werror>)
# GCC 12 reports impossible copies inside its own std::string, as in "literal" + std::string().
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-array-bounds -Wno-restrict -Wno-stringop-overflow)
endif()

# GCC limits how much inlining may grow a large translation unit. A batch reaches that limit, and then
# even tiny functions in hot loops are called. Lifting it at -O2 costs less compile time than -O3 does.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  string(REPLACE -O3 "-O2 --param=large-unit-insns=10000000" CMAKE_CXX_FLAGS_RELEASE
    "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

add_library(inlinegrind-options INTERFACE)
target_include_directories(inlinegrind-options INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(inlinegrind-options INTERFACE INLINEGRIND_VERSION="${PROJECT_VERSION}")
if(INLINEGRIND_SANITIZE)
  target_compile_options(inlinegrind-options INTERFACE
    -fsanitize=${INLINEGRIND_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Without NDEBUG_SANITIZER, Abseil's tables take a layout that its installed libraries do not have.
  target_compile_definitions(inlinegrind-options INTERFACE
    INLINEGRIND_SANITIZED NDEBUG_SANITIZER _GLIBCXX_ASSERTIONS)
  target_link_options(inlinegrind-options INTERFACE -fsanitize=${INLINEGRIND_SANITIZE})
endif()
if(INLINEGRIND_FUZZERS)
  # The sanitizers add a comparison to nearly every step, and tracing them all would take most of a
  # run. Keywords are still learnt from memcmp.
  target_compile_options(inlinegrind-options INTERFACE
    -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
  target_compile_definitions(inlinegrind-options INTERFACE INLINEGRIND_FUZZING)
endif()

# Reading these takes longer than compiling most files, so they are precompiled.
set(standard_headers
  <algorithm> <array> <deque> <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional>
  <set> <span> <string> <thread> <vector> <fmt/format.h> <fmt/ranges.h>)
set(abseil_headers
  <absl/container/btree_map.h> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
  <absl/container/inlined_vector.h> <absl/container/node_hash_map.h>)

# A layer is the sources under a directory. It links only the layers before it.
function(add_layer name directory)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "" "USES;HIDES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(inlinegrind-${name} STATIC ${sources})
  target_link_libraries(inlinegrind-${name} PUBLIC ${layer_USES} PRIVATE ${layer_HIDES})
  if(name STREQUAL base)
    target_precompile_headers(inlinegrind-base PRIVATE ${standard_headers} ${abseil_headers})
  else()
    target_precompile_headers(inlinegrind-${name} REUSE_FROM inlinegrind-base)
  endif()
endfunction()

add_layer(base src/base
  USES inlinegrind-options fmt::fmt absl::flat_hash_map absl::btree Threads::Threads
  HIDES dep::bzip2 dep::lzma dep::utf dep::zlib dep::zstd)
add_layer(names src/names USES inlinegrind-base HIDES dep::iberty)
add_layer(model src/model USES inlinegrind-names)
add_layer(binary src/binary
  USES inlinegrind-model absl::strings
  HIDES dep::elfutils dep::debuginfod dep::deflate dep::zstd dep::zydis dep::md ${CMAKE_DL_LIBS})
add_layer(replay src/replay USES inlinegrind-binary)
add_layer(passes src/passes USES inlinegrind-binary HIDES dep::re2)
add_layer(views src/views USES inlinegrind-passes HIDES dep::md)
add_layer(formats formats
  USES inlinegrind-replay inlinegrind-views
  HIDES pugixml::pugixml dep::protozero dep::rapidjson dep::deflate dep::zstd)
include(formats/html/assets.cmake)
add_layer(record src/record USES inlinegrind-formats)
add_layer(cli src/cli USES inlinegrind-record HIDES Boost::program_options)

# The driver then checks the model's invariants after every pass.
if(INLINEGRIND_TESTS OR INLINEGRIND_SANITIZE)
  target_compile_definitions(inlinegrind-cli PUBLIC INLINEGRIND_CHECKED)
endif()

add_executable(inlinegrind src/cli/main.cpp)
target_link_libraries(inlinegrind PRIVATE inlinegrind-cli)

include(src/manual/install.cmake)

if(INLINEGRIND_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(INLINEGRIND_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
