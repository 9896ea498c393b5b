# A reduced build is the library for models alone, on the CPU, with some of the formats.
# TAMIS_REDUCED matches the folders of its layers. The others are left out, and each has a macro
# TAMIS_WITHOUT_<NAME> for the layers that would have used it.
if(EMSCRIPTEN)
  set(formats "onnx|protobuf|nnef")
  set(TAMIS_LEFT_OUT ops/strings)  # It needs RE2 and utf8proc.
elseif(TAMIS_NNEF_ONLY)
  set(formats nnef)
else()
  return()
endif()
set(TAMIS_REDUCED
  "^(base|kernels$|graph|ops|passes|formats/(common|safetensors|${formats})|runtime|backends/cpu)")
