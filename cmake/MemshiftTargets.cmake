# The targets that users get, from a package or from a subproject.

function(_memshift_import tool runtime)
  if(TARGET memshift::memshift)
    return()
  endif()
  add_executable(memshift::memshift IMPORTED GLOBAL)
  set_target_properties(memshift::memshift PROPERTIES
    IMPORTED_LOCATION "${tool}")

  add_library(memshift::runtime_headers INTERFACE IMPORTED GLOBAL)
  target_include_directories(memshift::runtime_headers INTERFACE
    "${runtime}/include")

  # It is compiled with the user's target, which knows the toolkit.
  add_library(memshift::runtime_c INTERFACE IMPORTED GLOBAL)
  target_link_libraries(memshift::runtime_c INTERFACE memshift::runtime_headers)
  target_sources(memshift::runtime_c INTERFACE "${runtime}/src/runtime.cpp")

  add_library(memshift::runtime INTERFACE IMPORTED GLOBAL)
  target_link_libraries(memshift::runtime INTERFACE memshift::runtime_headers)
  # The folder may yet enable a language, or find the toolkit.
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL _memshift_add_library [[${runtime}]])")
endfunction()

# Gives memshift::runtime its slow paths as a static library, if the project has
# a toolkit to compile them with.
function(_memshift_add_library runtime)
  set(vendor CUDA)
  set(condition
    "!defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_NVIDIA__)")
  set(headers ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  if(NOT headers)
    set(headers ${CUDAToolkit_INCLUDE_DIRS})
  endif()
  if(headers AND CMAKE_CXX_COMPILER_LOADED)
    set(extension cpp)
  elseif(CMAKE_CUDA_COMPILER_LOADED)
    set(extension cu)
  elseif(CMAKE_HIP_COMPILER_LOADED AND NOT CMAKE_HIP_PLATFORM STREQUAL nvidia)
    set(vendor HIP)
    set(condition 1)
    set(extension hip)
  else()
    return()
  endif()

  set(source "${CMAKE_CURRENT_BINARY_DIR}/memshift-runtime.${extension}")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
    "#if @condition@\n#include \"@runtime@/src/runtime.cpp\"\n#endif\n")
  add_library(memshift-runtime STATIC EXCLUDE_FROM_ALL "${source}")
  target_include_directories(memshift-runtime SYSTEM PRIVATE ${headers})
  # It takes none of what link_libraries() gives the folder, and has no kernel.
  set_target_properties(memshift-runtime PROPERTIES
    LINK_LIBRARIES "" INTERFACE_LINK_LIBRARIES ""
    POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF
    CUDA_ARCHITECTURES OFF CUDA_SEPARABLE_COMPILATION OFF)
  target_link_libraries(memshift::runtime INTERFACE memshift-runtime)
  target_compile_definitions(memshift::runtime INTERFACE
    MEMSHIFT_${vendor}_LIBRARY)
endfunction()
