cmake_minimum_required(VERSION 3.22)
project(memshift VERSION 0.2.0 LANGUAGES NONE
  DESCRIPTION "Rewrites and checks the memory code of CUDA and HIP programs")

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
  return()
endif()

enable_language(C CXX)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(Clang REQUIRED CONFIG HINTS ${LLVM_DIR}/../clang)
find_package(Threads REQUIRED)

option(MEMSHIFT_WERROR "Treat the compiler's warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
  $<$<BOOL:${MEMSHIFT_WERROR}>:-Werror>)
# libstdc++ 12 calls a deprecated function of its own in std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)

# As it is set up by default, ccache keeps nothing built with such a header.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
# CMake would mark precompiled headers as the system's, which hides warnings.
set(CMAKE_PCH_PROLOGUE "// NOLINTBEGIN(llvm-include-order)")
set(CMAKE_PCH_EPILOGUE "// NOLINTEND(llvm-include-order)")

add_subdirectory(lib)
add_subdirectory(tool)
add_subdirectory(test/sim)
include(cmake/Install.cmake)
include(cmake/Archive.cmake)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
include(cmake/PrecompiledHeaders.cmake)
