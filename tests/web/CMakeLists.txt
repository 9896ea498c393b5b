# The kernels' suites, compiled to WebAssembly, with GoogleTest from the source that Debian ships.
find_path(googletest_source googlemock/src/gmock-all.cc PATHS /usr/src/googletest
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)
add_library(googletest STATIC
  ${googletest_source}/googletest/src/gtest-all.cc ${googletest_source}/googlemock/src/gmock-all.cc)
set_target_properties(googletest PROPERTIES UNITY_BUILD OFF)
foreach(part googletest googlemock)
  target_include_directories(googletest SYSTEM PUBLIC
    ${googletest_source}/${part} ${googletest_source}/${part}/include)
endforeach()
target_compile_options(googletest PUBLIC -O0)

# The rest are about x86, or about threads and the cache.
file(GLOB sources CONFIGURE_DEPENDS ../backends/cpu/*kernels_test.cpp)
add_executable(cpu_tests ${sources} ../backends/cpu/tile_model.cpp ../support/main.cpp)
add_executable(kernels_tests ../kernels/flash_attention_test.cpp ../support/main.cpp)
add_executable(backends_tests
  ../backends/differential_test.cpp ../backends/machines.cpp ../support/main.cpp)
foreach(name backends cpu kernels)
  target_include_directories(${name}_tests PRIVATE ..)
  target_link_libraries(${name}_tests PRIVATE googletest tamis_cpu tamis_passes)
  target_link_options(${name}_tests PRIVATE -O1 -sEXIT_RUNTIME)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endforeach()
