# The package `headcount`. A wheel holds it and the command; the build folder has it in python/, for the tests.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${PROJECT_BINARY_DIR}/python/headcount)

# Only Python's stable ABI, so that one build serves every version.
add_library(headcount_python MODULE native/arrays.c native/call.c native/devices.c native/files.c native/frames.c native/module.c native/sets.c native/table.c)
target_compile_definitions(headcount_python PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_link_libraries(headcount_python PRIVATE headcount_static Python::Module)
target_link_options(headcount_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(headcount_python PROPERTIES
    PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
    install(TARGETS headcount_python DESTINATION headcount COMPONENT wheel)
    if(HC_PORTABLE_WHEEL)
        target_sources(headcount PRIVATE older_glibc.c)
        target_sources(headcount_python PRIVATE older_glibc.c)
        # The command finds its libraries from its own place, and a wheel does not know where its scripts will be.
        install(TARGETS headcount DESTINATION headcount COMPONENT wheel)
        install(PROGRAMS launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME headcount COMPONENT wheel)
    else()
        install(TARGETS headcount DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
    endif()
    return()
endif()

file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/headcount CONFIGURE_DEPENDS headcount/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/headcount/${module} ${package}/${module} SYMBOLIC)
endforeach()
