# The flags and the libraries of a build with Emscripten.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
# Its C++ library calls std::jthread experimental.
add_compile_options(-msimd128 -mbulk-memory -mnontrapping-fptoint -fwasm-exceptions
                    -fexperimental-library)
# The stack lies below all data, so that an overflow traps before it overwrites anything.
add_link_options(-fwasm-exceptions -sWASM_BIGINT -sASSERTIONS=0 -sALLOW_MEMORY_GROWTH
                 -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=4MB -Wl,--stack-first)

# The system's compiled libraries are of no use, so the build takes those that are whole in their
# headers. It sees each through a link, and none of the host's other headers.
function(tamis_header_library target header)
  find_path(${header}_folder ${header} PATHS /usr/include /usr/local/include /opt/homebrew/include
            NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  string(REGEX MATCH "^[^/]+" top ${header})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${${header}_folder}/${top} ${PROJECT_BINARY_DIR}/include/${top} SYMBOLIC)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${PROJECT_BINARY_DIR}/include)
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()

# With a fixed separator, fmt needs none of the C++ library's locales.
tamis_header_library(fmt::fmt fmt/format.h FMT_HEADER_ONLY FMT_STATIC_THOUSANDS_SEPARATOR=44)
tamis_header_library(nlohmann_json::nlohmann_json nlohmann/json.hpp)
tamis_header_library(PkgConfig::xxhash xxhash.h XXH_INLINE_ALL)
tamis_header_library(Protozero::headers protozero/pbf_reader.hpp)

add_library(Threads::Threads INTERFACE IMPORTED)
# JavaScript has its own gzip.
add_library(ZLIB::ZLIB INTERFACE IMPORTED)
target_compile_definitions(ZLIB::ZLIB INTERFACE TAMIS_WITHOUT_ZLIB)
