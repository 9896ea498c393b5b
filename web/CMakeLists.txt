# Leaves the package that users ship in build/wasm/package.
set(package ${PROJECT_BINARY_DIR}/package)

# The rest only loads models, and is compiled for size alone.
foreach(layer base cpu runtime)
  target_compile_options(tamis_${layer} PRIVATE -Os)
endforeach()
target_compile_options(tamis_kernels PRIVATE -O2)
target_compile_definitions(tamis_registries PRIVATE TAMIS_WITHOUT_SAVING)

add_executable(tamis_web module.cpp)
target_link_libraries(tamis_web PRIVATE tamis_api)
set_target_properties(tamis_web PROPERTIES
  OUTPUT_NAME engine RUNTIME_OUTPUT_DIRECTORY ${package})

# The functions that the JavaScript declares, and no others, so that the linker drops the rest.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS engine.d.ts)
file(READ engine.d.ts declarations)
string(REGEX MATCHALL "_(tamis_[a-z_]+|malloc|free)" functions "${declarations}")
list(JOIN functions , functions)
# All of Binaryen's passes would take half a minute for each link. These take a second, and shrink
# the module half as much.
set(passes duplicate-function-elimination remove-unused-module-elements memory-packing
           reorder-functions generate-stack-ir optimize-stack-ir)
list(JOIN passes , passes)
target_link_options(tamis_web PRIVATE -O1 --no-entry -sEXPORT_ES6 -sEXPORT_NAME=createEngine
  -sENVIRONMENT=web,worker -sINCOMING_MODULE_JS_API=instantiateWasm,printErr -sINITIAL_HEAP=1MB
  -sDYNAMIC_EXECUTION=0 -sFORCE_FILESYSTEM -sEXPORTED_RUNTIME_METHODS=FS
  -sEXPORTED_FUNCTIONS=${functions} -sBINARYEN_EXTRA_PASSES=${passes} -Wl,--strip-all)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.js example/*)
foreach(path ${scripts} tamis.d.ts)
  configure_file(${path} ${package}/${path} COPYONLY)
endforeach()
configure_file(../LICENSE ${package} COPYONLY)
configure_file(../docs/web.md ${package}/README.md COPYONLY)
configure_file(package.json ${package} @ONLY)

# As `npm pack` would make it.
list(TRANSFORM scripts PREPEND ${package}/)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/tamis.tgz
  COMMAND ${CMAKE_COMMAND} -E tar czf tamis.tgz package
  DEPENDS tamis_web ${scripts} ${package}/tamis.d.ts ${package}/README.md ${package}/package.json
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_target(web_package ALL DEPENDS ${PROJECT_BINARY_DIR}/tamis.tgz)
