# Compiled once, for both libraries. Each folder adds its own sources and dependencies.
add_library(headcount_objects OBJECT)
target_include_directories(headcount_objects PUBLIC include . ${PROJECT_SOURCE_DIR})
target_compile_definitions(headcount_objects PRIVATE HC_VERSION="${PROJECT_VERSION}")
target_link_libraries(headcount_objects PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

include(libraries.cmake)

add_library(headcount_static STATIC)
target_link_libraries(headcount_static PUBLIC headcount_objects)
set_target_properties(headcount_static PROPERTIES OUTPUT_NAME headcount ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

foreach(folder base id time sketch input backend engine cli)
    add_subdirectory(${folder})
endforeach()
