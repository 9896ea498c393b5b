# Every library comes from the system; packages.txt lists the Debian packages that hold them.
find_package(fmt REQUIRED)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT CMAKE_CROSSCOMPILING)
  # Clang mangles one name of fmt 9 differently from GCC, which may have built the library.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES fmt::fmt)
  check_cxx_source_compiles([[
    #include <fmt/core.h>
    int main() { char text[2]; fmt::format_to(text, "{}", 1); }]] TAMIS_FMT_LINKS)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(NOT TAMIS_FMT_LINKS)
    target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
  endif()
endif()
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
if(TAMIS_REDUCED)
  return()
endif()

find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

find_path(protozero_folder protozero/pbf_reader.hpp REQUIRED)
add_library(Protozero::headers INTERFACE IMPORTED)
target_include_directories(Protozero::headers INTERFACE ${protozero_folder})

find_path(flatbuffers_folder flatbuffers/flatbuffers.h REQUIRED)
add_library(FlatBuffers::headers INTERFACE IMPORTED)
target_include_directories(FlatBuffers::headers INTERFACE ${flatbuffers_folder})
# Only its parser of numbers in text, which is not used, would need the library itself.
target_compile_definitions(FlatBuffers::headers INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)
