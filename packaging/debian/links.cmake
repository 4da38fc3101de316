# The .deb keeps the whole tree in /usr/lib/tallis, and links into /usr only what bears Tallis's
# name. So it neither replaces nor hides any file of a PAPI.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(tree ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

function(link_file file place)
    cmake_path(GET place PARENT_PATH folder)
    file(MAKE_DIRECTORY ${usr}/${folder})
    file(RELATIVE_PATH target ${usr}/${folder} ${tree}/${file})
    file(CREATE_LINK ${target} ${usr}/${place} SYMBOLIC)
endfunction()

foreach(pattern bin/tallis include/tallis lib/libtallis*.so* lib/pkgconfig/tallis* lib/cmake/tallis*
                lib/python3/dist-packages/* share/man/man1/tallis* share/doc/tallis
                share/bash-completion/completions/*)
    file(GLOB files RELATIVE ${tree} ${tree}/${pattern})
    foreach(file IN LISTS files)
        link_file(${file} ${file})
    endforeach()
endforeach()
link_file(share/zsh/site-functions/_tallis share/zsh/vendor-completions/_tallis)
