# What `cmake --install` and `cpack` put on a machine.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The soname stays, because no public function ever goes.
add_library(headcount_shared SHARED)
target_link_libraries(headcount_shared PRIVATE headcount_objects)
target_link_options(headcount_shared PRIVATE LINKER:-z,defs)
set_target_properties(headcount_shared PROPERTIES
    OUTPUT_NAME headcount VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The archive that tests link shows every inner function. Joined into one object, they can be made local.
add_custom_command(OUTPUT libheadcount.a DEPENDS headcount_static VERBATIM
    COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:headcount_static> -o headcount.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden headcount.o
    COMMAND ${CMAKE_AR} rcs libheadcount.a headcount.o)
add_custom_target(headcount_sealed ALL DEPENDS libheadcount.a)

get_property(dependencies GLOBAL PROPERTY HC_LIBRARIES)
list(APPEND dependencies m pthread ${CMAKE_DL_LIBS})
list(REVERSE dependencies)
list(REMOVE_DUPLICATES dependencies)
list(REVERSE dependencies)
list(JOIN dependencies " -l" dependency_flags)

# Both files find the others from their own place, so the prefix may be chosen while installing.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
    OUTPUT_VARIABLE headers_from_libraries)
configure_file(headcount.pc.in headcount.pc @ONLY)
configure_file(headcount-config.cmake.in headcount-config.cmake @ONLY)
write_basic_package_version_file(headcount-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(built ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS headcount headcount_shared)
install(FILES ${built}/libheadcount.a TYPE LIB)
install(FILES ${PROJECT_SOURCE_DIR}/host/include/headcount.h TYPE INCLUDE)
install(FILES ${built}/headcount.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${built}/headcount-config.cmake ${built}/headcount-config-version.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/headcount)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    add_subdirectory(${PROJECT_SOURCE_DIR}/host/cli/describe describe)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The headcount authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It reads them in one pass, on the CPU, CUDA or OpenCL.
Small counts are exact, and the others carry 95% bounds. Saved sketches
answer later questions: roll-ups, rolling windows, overlap and retention.
The package holds the command and the C library.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are opened at run time, where dpkg-shlibdeps does not see them, and only by the runs that need them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libcurl4 (>= 7.78), ca-certificates, libssl3, libarchive13, libavro23, libpcre2-8-0 (>= 10.34), libroaring0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1 | libopencl1, libcuda1")
include(CPack)
