# The shared library, what `cmake --install` puts in place, and the .deb of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(summary "Redacts personal data, and runs neural networks")
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)

add_library(tamis_library SHARED $<TARGET_OBJECTS:tamis_api>)
target_link_libraries(tamis_library PRIVATE tamis_api)
target_link_options(tamis_library PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
target_include_directories(tamis_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(tamis_library PROPERTIES
  OUTPUT_NAME tamis EXPORT_NAME tamis VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})

# tamis::tamis is for C. tamis::cpp is the same, and asks for the standard that the .hpp files need.
add_library(tamis_cpp INTERFACE)
target_link_libraries(tamis_cpp INTERFACE tamis_library)
target_compile_features(tamis_cpp INTERFACE cxx_std_20)
set_target_properties(tamis_cpp PROPERTIES EXPORT_NAME cpp)

if(NOT TAMIS_REDUCED)
  install(TARGETS tamis)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(FILES src/cli/shells/tamis.bash DESTINATION ${data}/bash-completion/completions RENAME tamis)
  install(FILES src/cli/shells/tamis.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _tamis)
  install(FILES src/cli/shells/tamis.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()
install(TARGETS tamis_library tamis_cpp EXPORT tamis-config)
install(DIRECTORY include/tamis TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tamis)
install(EXPORT tamis-config NAMESPACE tamis:: DESTINATION ${package_folder})
write_basic_package_version_file(tamis-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tamis-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tamis.pc.in tamis.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tamis.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tamis project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${summary})
set(CPACK_PACKAGE_DESCRIPTION "The tamis command, and the library with its C and C++ headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SECTION text)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
