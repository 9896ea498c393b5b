file(GLOB target_sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets STATIC ${target_sources} ../privacy/documents/toy_redactor.cpp)
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC
  tamis_chat tamis_documents tamis_find tamis_llama tamis_nnef tamis_npz tamis_onnx
  tamis_privacy_filter tamis_tflite)

if(TAMIS_FUZZERS)
  add_executable(fuzzer driver/main.cpp driver/extremes.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  target_compile_options(fuzzer PRIVATE -fno-sanitize=all)
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
endif()
