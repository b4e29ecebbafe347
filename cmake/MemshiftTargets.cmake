# The targets that users get, from a package or from a subproject.

function(_memshift_import tool runtime)
  if(TARGET memshift::memshift)
    return()
  endif()
  add_executable(memshift::memshift IMPORTED GLOBAL)
  set_target_properties(memshift::memshift PROPERTIES
    IMPORTED_LOCATION "${tool}")

  add_library(memshift::runtime INTERFACE IMPORTED GLOBAL)
  target_include_directories(memshift::runtime INTERFACE "${runtime}/include")

  # It is compiled with the user's target, which knows the toolkit.
  add_library(memshift::runtime_c INTERFACE IMPORTED GLOBAL)
  target_link_libraries(memshift::runtime_c INTERFACE memshift::runtime)
  target_sources(memshift::runtime_c INTERFACE "${runtime}/src/runtime.cpp")
endfunction()
