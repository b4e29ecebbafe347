# What `cmake --install` and CPack hold. The tool finds share/memshift from
# bin/, so these folders are fixed, and a build folder is laid out the same.

set(data share/memshift)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${data})
foreach(folder runtime scripts)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder}
    ${PROJECT_BINARY_DIR}/${data}/${folder} SYMBOLIC)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(memshiftConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

# LLVM's libraries are looked for beside the tool, and then where they are now.
set_target_properties(memshift memshift-sim PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib"
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS memshift memshift-sim DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/memshift-sim DESTINATION lib
  PATTERN cache EXCLUDE)
install(PROGRAMS scripts/fetch-headers DESTINATION ${data}/scripts)
install(FILES scripts/common.sh DESTINATION ${data}/scripts)
install(DIRECTORY runtime DESTINATION ${data})
install(FILES
  cmake/MemshiftGroups.cmake
  cmake/MemshiftSteps.cmake
  cmake/MemshiftTargets.cmake
  cmake/memshiftConfig.cmake
  ${PROJECT_BINARY_DIR}/memshiftConfigVersion.cmake
  DESTINATION ${data}/cmake)
install(FILES tool/completion.bash
  DESTINATION share/bash-completion/completions RENAME memshift)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/memshift)
# Where Debian looks for the licence.
install(FILES LICENSE DESTINATION share/doc/memshift RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/memshift)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The memshift project" CACHE STRING
  "The maintainer that the .deb names")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Converts between managed and explicit memory, adds prefetches, pads the
rows of arrays, and reports faults and races. Needs the headers of a CUDA
or ROCm toolkit, and no GPU.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# A parse reads the headers of Clang, C and C++, and the simulator runs Clang.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, g++")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "lld-${LLVM_VERSION_MAJOR}, libomp-${LLVM_VERSION_MAJOR}-dev")
include(CPack)
