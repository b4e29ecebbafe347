# What FetchContent and add_subdirectory get. The tool is a build of its own, so
# neither project sees the other's flags, and it is optimised and for the host.

set(MEMSHIFT_EXECUTABLE "" CACHE FILEPATH
  "A memshift of this version, to use in place of building one")
include(${CMAKE_CURRENT_LIST_DIR}/MemshiftTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/MemshiftSteps.cmake)

if(MEMSHIFT_EXECUTABLE)
  execute_process(COMMAND "${MEMSHIFT_EXECUTABLE}" --version
    OUTPUT_VARIABLE version ERROR_QUIET)
  string(FIND "${version}" "memshift ${PROJECT_VERSION} " position)
  if(NOT position EQUAL 0)
    message(FATAL_ERROR "MEMSHIFT_EXECUTABLE is '${MEMSHIFT_EXECUTABLE}', "
      "which does not run as memshift ${PROJECT_VERSION}. Name one that does, "
      "or leave it empty to build one.")
  endif()
  _memshift_import("${MEMSHIFT_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/runtime")
  return()
endif()

set(settings -DBUILD_TESTING:BOOL=OFF -DCMAKE_BUILD_TYPE:STRING=Release)
# It comes with LLVM's packages, and is the compiler that memshift is tested with.
find_program(_MEMSHIFT_CLANG clang++-22 NO_CMAKE_FIND_ROOT_PATH)
if(_MEMSHIFT_CLANG)
  list(APPEND settings "-DCMAKE_CXX_COMPILER:FILEPATH=${_MEMSHIFT_CLANG}")
endif()
set(passed LLVM_DIR Clang_DIR CMAKE_CXX_COMPILER_LAUNCHER)
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND passed CMAKE_PREFIX_PATH)
endif()
foreach(name IN LISTS passed)
  if(${name})
    list(APPEND settings "-D${name}:STRING=${${name}}")
  endif()
endforeach()

include(ExternalProject)
set(tool "${PROJECT_BINARY_DIR}/tool/bin/memshift")
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
ExternalProject_Add(memshift-tool
  SOURCE_DIR "${PROJECT_SOURCE_DIR}"
  BINARY_DIR "${PROJECT_BINARY_DIR}/tool"
  CMAKE_GENERATOR "${generator}"
  CMAKE_CACHE_ARGS ${settings}
  BUILD_BYPRODUCTS "${tool}"
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target memshift
  INSTALL_COMMAND ""
  USES_TERMINAL_BUILD ON
  EXCLUDE_FROM_ALL ON)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS lib/* tool/*)
ExternalProject_Add_Step(memshift-tool sources
  COMMENT "Checking memshift's sources"
  DEPENDEES configure DEPENDERS build DEPENDS ${sources})

_memshift_import("${tool}" "${PROJECT_SOURCE_DIR}/runtime")
add_dependencies(memshift::memshift memshift-tool)
