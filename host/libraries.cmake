# The libraries that headcount uses: whether they are there, and how a folder asks for one.

# Each is a name for pkg-config, or a header, and then its Debian package. All that are missing are named at once.
set(needs
    libxxhash:libxxhash-dev libzstd:libzstd-dev liblz4:liblz4-dev libbrotlidec:libbrotli-dev libdeflate:libdeflate-dev
    libisal:libisal-dev expat:libexpat1-dev libutf8proc:libutf8proc-dev libcurl>=7.78:libcurl4-openssl-dev
    pcre2.h:libpcre2-dev openssl/evp.h:libssl-dev avro.h:libavro-dev roaring/roaring.h:libroaring-dev
    CL/cl.h:opencl-c-headers)
if(NOT SKBUILD)
    list(APPEND needs snappy:libsnappy-dev)
    if(HC_TESTS)
        list(APPEND needs check:check Random123/philox.h:librandom123-dev)
    endif()
endif()

if(NOT PKG_CONFIG_FOUND)
    message(FATAL_ERROR "headcount needs pkg-config. On Debian or Ubuntu:\n apt-get install pkgconf")
endif()
foreach(need IN LISTS needs)
    string(REGEX MATCH "^(.*):(.*)$" need ${need})
    set(name ${CMAKE_MATCH_1})
    set(package ${CMAKE_MATCH_2})
    if(name MATCHES "\\.h$")
        find_path(HC_NEEDS_${package}_FOUND ${name})
    else()
        pkg_check_modules(HC_NEEDS_${package} QUIET ${name})
    endif()
    if(NOT HC_NEEDS_${package}_FOUND)
        string(APPEND missing_names " ${name}")
        string(APPEND missing_packages " ${package}")
    endif()
endforeach()
if(missing_packages)
    message(FATAL_ERROR "headcount needs development files that are missing:\n${missing_names}\n"
                        "On Debian or Ubuntu:\n apt-get install${missing_packages}")
endif()

# Links the library to packages that pkg-config knows.
function(hc_use_packages)
    foreach(package IN LISTS ARGN)
        pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
        if(HC_PORTABLE_WHEEL AND package STREQUAL "expat")
            # auditwheel leaves it to the system, but Python's slim images lack it.
            set_target_properties(PkgConfig::expat PROPERTIES INTERFACE_LINK_LIBRARIES -l:libexpat.a)
        endif()
        target_link_libraries(headcount_objects PUBLIC PkgConfig::${package})
        set_property(GLOBAL APPEND PROPERTY HC_LIBRARIES ${${package}_STATIC_LIBRARIES})
    endforeach()
endfunction()

# Defines HC_SONAME_<name> as the file to open for a library that only some runs need.
function(hc_open_at_run_time name)
    find_library(HC_${name}_LIBRARY ${name} REQUIRED)
    if(HC_PORTABLE_WHEEL)
        # auditwheel copies only what is linked, and renames it. So we open an empty library that links the real one.
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.c CONTENT "")
        add_library(links_${name} MODULE ${PROJECT_BINARY_DIR}/empty.c)
        target_link_libraries(links_${name} PRIVATE -Wl,--no-as-needed ${HC_${name}_LIBRARY})
        install(TARGETS links_${name} DESTINATION headcount/links COMPONENT wheel)
        set(file "$ORIGIN/links/liblinks_${name}.so")
    else()
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${HC_${name}_LIBRARY} OUTPUT_VARIABLE facts
                        COMMAND_ERROR_IS_FATAL ANY)
        string(REGEX MATCH "SONAME +([^\n]+)" line "${facts}")
        set(file ${CMAKE_MATCH_1})
    endif()
    string(MAKE_C_IDENTIFIER ${name} name)
    target_compile_definitions(headcount_objects PRIVATE HC_SONAME_${name}="${file}")
endfunction()
