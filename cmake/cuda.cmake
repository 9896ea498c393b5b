# The CUDA driver, where the toolkit and cuDNN are. The program loads it for `--device cuda`.
find_package(CUDAToolkit 12 QUIET)
find_path(cudnn_folder cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(cudnn_library cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
if(NOT CUDAToolkit_FOUND OR NOT cudnn_folder OR NOT cudnn_library)
  add_custom_target(tamis_cuda
    COMMAND ${CMAKE_COMMAND} -E echo "This needs CUDA 12 or later, with nvcc on the PATH, and cuDNN 9"
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

set(TAMIS_CUDA_ARCHITECTURES 80 90 CACHE STRING "Later GPUs compile the last one's code as they load it")
list(GET TAMIS_CUDA_ARCHITECTURES -1 last)
list(TRANSFORM TAMIS_CUDA_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0"
  OUTPUT_VARIABLE architectures)

# CMake knows C++20 for CUDA only from 3.25.2 on.
set(folder ${PROJECT_SOURCE_DIR}/src/backends/cuda)
add_custom_command(OUTPUT launch.o DEPENDS ${folder}/launch.cu DEPFILE launch.d
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2
    -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler=-fPIC,-fvisibility=hidden --expt-relaxed-constexpr
    $<$<BOOL:${TAMIS_WARNINGS_AS_ERRORS}>:-Werror=all-warnings>
    ${architectures} -gencode=arch=compute_${last},code=compute_${last}
    -I${PROJECT_SOURCE_DIR}/src -MD -MF launch.d -o launch.o -c ${folder}/launch.cu
  COMMAND_EXPAND_LISTS COMMENT "Building the CUDA kernels")

file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
add_library(tamis_cuda MODULE ${sources} launch.o)
target_include_directories(tamis_cuda SYSTEM PRIVATE ${cudnn_folder})
target_link_libraries(tamis_cuda PRIVATE
  tamis_base CUDA::cudart_static CUDA::cublasLt ${cudnn_library})
target_link_options(tamis_cuda PRIVATE LINKER:--no-undefined)
set_target_properties(tamis_cuda PROPERTIES OUTPUT_NAME ${TAMIS_CUDA_LIBRARY}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tamis_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT cuda EXCLUDE_FROM_ALL)
