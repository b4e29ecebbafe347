# The target `archive` makes a .tar.gz that runs where no LLVM is installed. It
# holds what `cmake --install` gives, with a tool that has LLVM linked in.

# Clang's own targets would bring in the shared library, so these go by file.
file(GLOB archives
  ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
get_directory_property(layers DIRECTORY lib BUILDSYSTEM_TARGETS)
list(TRANSFORM layers REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE own)

add_executable(memshift-standalone EXCLUDE_FROM_ALL $<TARGET_OBJECTS:memshift>)
add_dependencies(memshift-standalone memshift)
set_target_properties(memshift-standalone PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(memshift-standalone PRIVATE
  -Wl,--start-group ${own} ${archives} -Wl,--end-group
  -l:libz.a -l:libzstd.a Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(memshift-standalone PRIVATE
  -static-libstdc++ -static-libgcc -Wl,--gc-sections -s)

set(name memshift-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(root ${PROJECT_BINARY_DIR}/archive/${name})
set(resources lib/clang/${LLVM_VERSION_MAJOR}/include)
set(MEMSHIFT_LLVM_LICENSE /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}/copyright
  CACHE FILEPATH "LLVM's licence, which the archive carries")
add_custom_target(archive VERBATIM
  COMMAND rm -rf ${root}
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${root} --strip
  COMMAND cp $<TARGET_FILE:memshift-standalone> ${root}/bin/memshift
  COMMAND ${CMAKE_COMMAND} -E copy_directory
    ${LLVM_LIBRARY_DIR}/../${resources} ${root}/lib/memshift/${resources}
  COMMAND cp ${MEMSHIFT_LLVM_LICENSE} ${root}/share/doc/memshift/LICENSE.LLVM
  COMMAND mkdir -p ${PROJECT_BINARY_DIR}/packages
  COMMAND tar -czf ${PROJECT_BINARY_DIR}/packages/${name}.tar.gz
    --owner=0 --group=0 -C ${root}/.. ${name}
  DEPENDS memshift-standalone memshift-sim)
