cmake_minimum_required(VERSION 3.25)

if(SKBUILD)
  # Ahead of all that can fail. pip shows it only if something does.
  file(READ packages.txt packages)
  string(REGEX MATCH "\\[build\\]\n([^\n]+\n)+" packages "${packages}")
  string(REPLACE "[build]\n" "" packages "${packages}python3-dev")
  string(REPLACE "\n" ", " packages "${packages}")
  message(NOTICE "To build Tamis on Debian or Ubuntu, first run:\n"
                 "  sudo apt-get satisfy '${packages}'\n"
                 "Elsewhere, install the equivalents of those packages.")
endif()

project(tamis VERSION 0.1.0 LANGUAGES CXX)

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16))
  message(FATAL_ERROR "Tamis needs GCC 12 or Clang 16, or later")
endif()

option(TAMIS_TESTS "Build the tests and benchmarks" OFF)
option(TAMIS_FUZZERS "Build the fuzzer too; the preset `fuzz` has its flags" OFF)
option(TAMIS_NNEF_ONLY "Build only the library, with only NNEF and the CPU back end" OFF)
option(TAMIS_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(TAMIS_WARNINGS_AS_ERRORS "Stop on compiler warnings" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Most of a small file's time goes into its headers, so each target is compiled as one unit.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# What is loaded for `--device cuda`, and where a build finds it. Only one version fits a program.
set(TAMIS_CUDA_LIBRARY tamis-cuda-${PROJECT_VERSION})
set(CMAKE_BUILD_RPATH $ORIGIN/../lib)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TAMIS_WARNINGS_AS_ERRORS})

# Only the multiply-adds that the source spells out are fused, so that rounding does not depend on
# how a loop was unrolled.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# The checkout's path stays out of what is built, so that clones share the compiler's cache.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
  # A char means what it does on x86, and GCC says nothing of how its old versions passed arguments.
  add_compile_options(-fsigned-char -Wno-psabi)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()

include(cmake/reduced.cmake)
if(EMSCRIPTEN)
  include(cmake/webassembly.cmake)
else()
  include(cmake/dependencies.cmake)
endif()
include(cmake/instruction_sets.cmake)
include(cmake/layers.cmake)
add_subdirectory(src)

if(SKBUILD)
  add_subdirectory(python)
elseif(EMSCRIPTEN)
  add_subdirectory(web)
else()
  include(cmake/install.cmake)
  if(TARGET tamis_gpu AND NOT CMAKE_CROSSCOMPILING)
    include(cmake/cuda.cmake)
  endif()
endif()

if(TAMIS_TESTS)
  enable_testing()
  if(EMSCRIPTEN)
    add_subdirectory(tests/web)
  else()
    add_subdirectory(bench)
    add_subdirectory(tests)
  endif()
endif()
