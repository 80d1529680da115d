pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

add_library(check_main OBJECT check_main.c)
target_include_directories(check_main PUBLIC .)
target_link_libraries(check_main PUBLIC PkgConfig::check)

add_custom_target(threaded_suites)

# hc_add_suite(NAME [THREADED] SOURCE...): one Check program. THREADED ones also run under ThreadSanitizer.
function(hc_add_suite name)
    cmake_parse_arguments(PARSE_ARGV 1 suite THREADED "" "")
    add_executable(test_${name} ${suite_UNPARSED_ARGUMENTS})
    target_link_libraries(test_${name} PRIVATE check_main headcount_static)
    target_compile_definitions(test_${name} PRIVATE HC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    if(suite_THREADED)
        set_tests_properties(${name} PROPERTIES LABELS threaded)
        add_dependencies(threaded_suites test_${name})
    endif()
endfunction()

# hc_add_shared_source(NAME SOURCE): compiled once, for the suites that list $<TARGET_OBJECTS:NAME>.
function(hc_add_shared_source name source)
    add_library(${name} OBJECT ${source})
    target_link_libraries(${name} PRIVATE check_main headcount_static)
    target_compile_definitions(${name} PRIVATE HC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
