# Debian's cross compiler for `triplet`, with the libraries that tools/make_sysroot has unpacked
# into TAMIS_SYSROOT. Without that, it takes those that are installed for the architecture.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${triplet})
set(CMAKE_CROSSCOMPILING_EMULATOR ${emulator} -L ${TAMIS_SYSROOT}/)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TAMIS_SYSROOT)

set(ENV{PKG_CONFIG_LIBDIR}
  ${TAMIS_SYSROOT}/usr/lib/${triplet}/pkgconfig:${TAMIS_SYSROOT}/usr/share/pkgconfig)
if(TAMIS_SYSROOT)
  set(CMAKE_SYSROOT ${TAMIS_SYSROOT})
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${TAMIS_SYSROOT})
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
  set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-Wl,-rpath-link,${TAMIS_SYSROOT}/lib/${triplet}:${TAMIS_SYSROOT}/usr/lib/${triplet}")
endif()
