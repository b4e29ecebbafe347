file(GLOB layers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */)
list(REMOVE_ITEM layers CMakeLists.txt)

# add_layer(FOLDER DEPENDENCY...) builds a folder as the library memshiftFOLDER.
# The build fails if the folder includes a header of a layer that is not listed.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(memshift${name} STATIC ${sources})
  list(TRANSFORM ARGN PREPEND memshift OUTPUT_VARIABLE dependencies)
  target_link_libraries(memshift${name} PUBLIC ${dependencies})

  list(REMOVE_ITEM layers ${name} ${ARGN})
  list(JOIN layers | forbidden)
  add_custom_command(TARGET memshift${name} PRE_LINK VERBATIM
    COMMAND sh -c "! grep -rnE \"$0\" ${name}" "^#include \"(${forbidden})/"
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

add_layer(Support)
add_layer(Model Support)
add_layer(Api Model)
add_layer(Settings Api Support)
add_layer(Edit Model Support)
add_layer(Report Edit Model Support)
add_layer(Frontend Api Edit Model Support)
add_layer(Build Edit Frontend Support)
add_layer(Analysis Api Model Support)
add_layer(Check Analysis Edit Model)
add_layer(Transform
  Analysis Api Check Edit Frontend Model Report Settings Support)
add_layer(Explain Analysis Model Report Transform)
add_layer(Lint
  Analysis Api Check Edit Frontend Model Report Settings Support Transform)
add_layer(Verify Edit Frontend Model Report Support Transform)
add_layer(Driver
  Analysis Build Edit Frontend Lint Model Report Settings Support Transform)
add_layer(Server
  Analysis Driver Edit Explain Frontend Lint Model Report Support Transform)

target_include_directories(memshiftSupport PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(memshiftSupport SYSTEM PUBLIC
  ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_link_libraries(memshiftSupport PUBLIC clang-cpp LLVM Threads::Threads
  ${CMAKE_DL_LIBS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(memshiftSupport PUBLIC -fno-rtti)
endif()
set_source_files_properties(Frontend/Commands/Toolchain.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMSHIFT_CLANG_PATH="${LLVM_TOOLS_BINARY_DIR}/clang")
