# Each includes only those before it.
foreach(folder query scan aggregate counter store output report plot frequency interchange tools)
    add_subdirectory(${folder})
endforeach()
