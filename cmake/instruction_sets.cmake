# Compiles the kernel templates on one vector header, with the flags that follow, into `target`.
# A set that extends another ends with the TABLES that it replaces or adds.
function(tamis_instruction_set target name header)
  cmake_parse_arguments(PARSE_ARGV 3 set "" "" TABLES)
  if(NOT set_TABLES)
    set(set_TABLES table block_table byte_table flash_table array_table)
  endif()
  list(TRANSFORM set_TABLES REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/kernels/templates/\\0.cpp")
  add_library(kernels_${name} OBJECT ${set_TABLES})
  set_target_properties(kernels_${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(kernels_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(kernels_${name} PRIVATE
    TAMIS_TABLE=${name}_kernels
    TAMIS_ARRAY_TABLE=${name}_array_kernels
    TAMIS_BLOCK_TABLE=${name}_block_kernels
    TAMIS_FLASH_TABLE=${name}_flash_kernels
    TAMIS_INT8_TABLE=${name}_int8_kernels
    TAMIS_BYTE_TABLE=${name}_byte_kernels
    TAMIS_BYTES_HEADER="kernels/vector/bytes/${header}"
    TAMIS_TABLE_NAME="${name}"
    TAMIS_VECTOR_HEADER="kernels/vector/${header}")
  # Unoptimised tiles would make even a debugging run useless.
  target_compile_options(kernels_${name} PRIVATE -O2 -fno-math-errno -fno-exceptions
    ${set_UNPARSED_ARGUMENTS})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize=address")
    # With all their checks inline, the unrolled tiles take ten times as long to compile. These keep
    # the checks on arithmetic, and on every access to the heap.
    target_compile_options(kernels_${name} PRIVATE
      -fno-sanitize=null,alignment,pointer-overflow,object-size -fno-sanitize-address-use-after-scope
      --param=asan-instrumentation-with-call-threshold=0 --param=asan-stack=0)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(TAMIS_X86 ON)
  set(TAMIS_AVX2_FLAGS -mavx2 -mfma -mf16c)
  set(TAMIS_AVX512_FLAGS ${TAMIS_AVX2_FLAGS} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprfchw)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm)")
  # A 32-bit system may run on a 64-bit kernel.
  math(EXPR TAMIS_ARM "8 * ${CMAKE_SIZEOF_VOID_P}")
  # GCC leaves floats to the scalar unit unless told that NEON may flush subnormal numbers. All else
  # that its flag for this allows is taken back.
  set(TAMIS_ARMV7_FLAGS -march=armv7-a -mfpu=neon -mtune=cortex-a7 -funsafe-math-optimizations
    -fno-associative-math -fno-reciprocal-math -fsigned-zeros -ftrapping-math)
endif()
