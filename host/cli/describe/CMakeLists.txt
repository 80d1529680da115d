add_executable(describe completions.c keywords.c main.c manual.c)
target_link_libraries(describe PRIVATE headcount_commands)

# This one is kept among the sources, where type checkers look. A test says when it is out of date.
add_custom_target(keywords COMMAND describe python ${PROJECT_SOURCE_DIR}/host/python/headcount/_keywords.py VERBATIM)

# describe(KIND FILE FOLDER): generates a file, and installs it.
function(describe kind file folder)
    add_custom_command(OUTPUT ${file} COMMAND describe ${kind} ${file} DEPENDS describe VERBATIM)
    add_custom_target(describe_${kind} ALL DEPENDS ${file})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${folder} ${ARGN})
endfunction()

describe(man headcount.1 ${CMAKE_INSTALL_MANDIR}/man1)
describe(bash headcount.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME headcount)
describe(fish headcount.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# Under /usr, Debian's zsh looks in a folder of its own. The prefix is known only while installing.
install(CODE [[
    set(zsh_folder site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES "/usr$" AND EXISTS /etc/debian_version)
        set(zsh_folder vendor-completions)
    endif()
]])
describe(zsh _headcount "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}")
