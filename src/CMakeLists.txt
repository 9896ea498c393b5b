# The layers, in order: each uses only those before it.
tamis_layer(base LIBRARIES fmt::fmt nlohmann_json::nlohmann_json PkgConfig::xxhash Threads::Threads)
# Debian 12's libspdlog exports an older copy of fmt's insides, whose {:?} aborts on broken UTF-8.
# Whichever library comes first on the linker's line is the one that is called.
if(NOT TAMIS_REDUCED)
  target_link_options(tamis_base INTERFACE
    "SHELL:-Wl,--push-state,--no-as-needed $<TARGET_LINKER_FILE:fmt::fmt> -Wl,--pop-state")
endif()
if(TAMIS_SANITIZE_THREADS)
  # All layers inherit these. The instruction sets do not, and so come from the compiler's cache.
  target_compile_options(tamis_base PUBLIC -O0 -g1 -fsanitize=thread
    $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)  # Asio has fences, on paths that Tamis does not take.
  target_link_options(tamis_base PUBLIC -fsanitize=thread)
endif()

tamis_layer(kernels USES base)
tamis_layer(kernels/calibration USES kernels)
tamis_layer(graph USES base)
tamis_layer(text USES base LIBRARIES PkgConfig::pcre2 PkgConfig::utf8proc simdjson::simdjson)
tamis_layer(text/chat USES text)

tamis_layer(ops USES graph)
tamis_layer(ops/builder USES ops)
tamis_layer(ops/indexing USES ops)
tamis_layer(ops/numerical USES ops)
tamis_layer(ops/strings USES ops LIBRARIES PkgConfig::re2 PkgConfig::utf8proc)
tamis_layer(ops/tabular USES ops)
tamis_layer(ops/spatial USES ops)
tamis_layer(ops/language USES ops)
tamis_layer(ops/fused USES ops)
tamis_layer(ops/integer USES builder spatial)
tamis_layer(ops/custom USES graph)
tamis_layer(ops/composite USES builder indexing spatial)

tamis_layer(passes/recognition USES builder language spatial)
tamis_layer(passes/quantization USES integer recognition)
tamis_layer(passes USES fused quantization recognition)
tamis_layer(passes/pulse USES numerical passes)
tamis_layer(formats/common USES graph)
tamis_layer(formats/safetensors USES common)
tamis_layer(formats/gguf USES common language)
tamis_layer(formats/npz USES ops LIBRARIES PkgConfig::zip)
tamis_layer(formats/protobuf USES base LIBRARIES Protozero::headers)
tamis_layer(formats/onnx/proto USES common protobuf)
tamis_layer(formats/onnx/translate USES composite proto)
tamis_layer(formats/onnx/standard USES translate)
tamis_layer(formats/onnx/vision USES indexing spatial translate)
tamis_layer(formats/onnx/scientific USES indexing numerical translate)
tamis_layer(formats/onnx/ml USES scientific strings tabular)
tamis_layer(formats/onnx/transformers USES integer language vision)
tamis_layer(formats/onnx USES
  ml
  scientific
  vision
  transformers
  standard)
tamis_layer(formats/tensorflow/program USES builder common)
tamis_layer(formats/tensorflow/operators USES composite numerical program)
tamis_layer(formats/tensorflow USES operators protobuf)
tamis_layer(formats/tflite USES integer tensorflow LIBRARIES FlatBuffers::headers)
tamis_layer(formats/nnef/syntax USES base)
tamis_layer(formats/nnef/archive USES common language LIBRARIES ZLIB::ZLIB)
tamis_layer(formats/nnef/invocation USES archive builder custom safetensors syntax)
tamis_layer(formats/nnef/registries USES composite integer invocation numerical strings tabular)
tamis_layer(formats/nnef USES registries)
# Their operators enter the catalogue by themselves, so nothing else need refer to them.
tamis_links_whole(tamis_nnef ops indexing integer language numerical spatial strings tabular)
tamis_layer(runtime USES ops)

tamis_layer(backends/cpu USES fused indexing integer kernels language numerical runtime spatial tabular)
tamis_layer(backends/gpu/driver USES runtime)
tamis_layer(backends/gpu/rules USES driver fused language spatial)
tamis_layer(backends/gpu USES rules LIBRARIES ${CMAKE_DL_LIBS})
tamis_layer(models/hub USES base LIBRARIES CURL::libcurl OpenSSL::Crypto)
tamis_layer(models/privacy_filter USES ops safetensors)
tamis_layer(models/llama USES gguf safetensors)

tamis_layer(engine/checking USES npz numerical runtime)
tamis_layer(engine USES checking cpu gpu hub llama nnef onnx pulse privacy_filter tflite)
tamis_layer(engine/decoder USES engine)
tamis_layer(engine/diagnosis USES engine)

tamis_layer(privacy/decode USES text)
tamis_layer(privacy/policy USES decode LIBRARIES OpenSSL::Crypto)
tamis_layer(privacy/find USES policy LIBRARIES PkgConfig::re2)
tamis_layer(privacy/documents USES policy LIBRARIES ZLIB::ZLIB)
tamis_layer(privacy USES documents engine find)
tamis_layer(privacy/files USES privacy)
tamis_layer(privacy/evaluation USES files)

tamis_layer(generate/sampling USES kernels)
tamis_layer(generate USES chat decoder sampling)

tamis_layer(server/http USES base LIBRARIES Boost::headers CURL::libcurl OpenSSL::SSL)
tamis_layer(server/routes USES files http)
tamis_layer(server/presidio USES routes)
tamis_layer(server/openai USES generate routes)
tamis_layer(server USES openai presidio LIBRARIES spdlog::spdlog)

tamis_layer(api USES files generate)
tamis_layer(cli USES calibration diagnosis evaluation server LIBRARIES CLI11::CLI11)

if(TAMIS_REDUCED)
  # What loads, compiles and runs a model, out of the layers that this build lacks.
  add_library(tamis_api STATIC
    api/bound_pass.cpp api/boundary.cpp api/model.cpp api/operator.cpp api/options.cpp
    api/per_process.cpp api/plan.cpp api/tensor.cpp text/suggestions.cpp text/words.cpp
    engine/compile.cpp engine/formats.cpp engine/reduced/checkpoints.cpp engine/saving.cpp)
  tamis_uses(tamis_api cpu nnef onnx pulse)
  target_compile_definitions(tamis_api PRIVATE TAMIS_REDUCED)
else()
  target_compile_definitions(tamis_gpu PRIVATE TAMIS_CUDA_LIBRARY="lib${TAMIS_CUDA_LIBRARY}.so")
  tamis_embed(tamis_server server/assets)
  tamis_embed(tamis_cli cli/shells)
  target_compile_definitions(tamis_cli PRIVATE TAMIS_VERSION="${PROJECT_VERSION}")
  add_executable(tamis main.cpp)
  target_link_libraries(tamis PRIVATE tamis_cli)
endif()
target_include_directories(tamis_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(tamis_api PRIVATE TAMIS_VERSION="${PROJECT_VERSION}")

if(EMSCRIPTEN)
  tamis_instruction_set(tamis_kernels simd128 simd128.h)
else()
  tamis_instruction_set(tamis_kernels generic generic.h)
endif()
if(TAMIS_X86)
  tamis_instruction_set(tamis_kernels avx2 avx2.h ${TAMIS_AVX2_FLAGS})
  tamis_instruction_set(tamis_kernels avx_vnni avx2.h ${TAMIS_AVX2_FLAGS} -mavxvnni)
  tamis_instruction_set(tamis_kernels avx512 avx512.h ${TAMIS_AVX512_FLAGS})
  tamis_instruction_set(tamis_kernels avx512_vnni avx512.h ${TAMIS_AVX512_FLAGS} -mavx512vnni)
  target_sources(kernels_avx512_vnni PRIVATE
    kernels/templates/amx_table.cpp kernels/templates/bf16_table.cpp
    kernels/templates/paired_table.cpp)
  # The linter reads the compile commands, and need not see a vector header twice.
  set_target_properties(kernels_avx_vnni kernels_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
elseif(TAMIS_ARM EQUAL 64)
  tamis_instruction_set(tamis_kernels neon neon.h)
  tamis_instruction_set(tamis_kernels neon_dot neon.h -march=armv8.2-a+dotprod
    TABLES block_table byte_table int8_table)
  tamis_instruction_set(tamis_kernels neon_i8mm neon.h -march=armv8.2-a+dotprod+i8mm
    TABLES byte_table int8_table)
  tamis_instruction_set(tamis_kernels neon_bf16 neon.h -march=armv8.2-a+dotprod+i8mm+bf16
    TABLES bf16_table)
elseif(TAMIS_ARM EQUAL 32)
  tamis_instruction_set(tamis_kernels neon neon.h ${TAMIS_ARMV7_FLAGS})
endif()
