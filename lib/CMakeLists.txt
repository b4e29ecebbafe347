# memshiftIO reads the inputs and writes the results, and knows nothing of the
# model. memshiftLib is everything in between.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  *.cpp)
set(io_sources ${sources})
list(FILTER io_sources INCLUDE REGEX
  "^(Support/|Settings/|Report/|Edit/(Diff|UndoScript|Writer)|Frontend/[^/]+$)")
list(REMOVE_ITEM io_sources Frontend/Loader.cpp)
list(REMOVE_ITEM sources ${io_sources})

add_library(memshiftIO STATIC ${io_sources})
target_include_directories(memshiftIO PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(memshiftIO SYSTEM PUBLIC
  ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_link_libraries(memshiftIO PUBLIC clang-cpp LLVM Threads::Threads
  ${CMAKE_DL_LIBS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(memshiftIO PUBLIC -fno-rtti)
endif()
set_source_files_properties(Frontend/Toolchain.cpp PROPERTIES
  COMPILE_DEFINITIONS MEMSHIFT_CLANG_PATH="${LLVM_TOOLS_BINARY_DIR}/clang")

add_library(memshiftLib STATIC ${sources} Support/Failure.h)
set_target_properties(memshiftLib PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(memshiftLib PUBLIC memshiftIO)

# Nearly every file reads these, and does so again under clang-tidy.
target_precompile_headers(memshiftIO PRIVATE
  <llvm/ADT/ArrayRef.h> <llvm/ADT/DenseMap.h> <llvm/ADT/DenseSet.h>
  <llvm/ADT/STLExtras.h> <llvm/ADT/SmallString.h> <llvm/ADT/StringExtras.h>
  <llvm/ADT/StringMap.h> <llvm/ADT/Twine.h> <llvm/Support/Error.h>
  <llvm/Support/FormatVariadic.h> <llvm/Support/raw_ostream.h>
  <functional> <map> <memory> <optional> <set> <string> <variant> <vector>)
target_precompile_headers(memshiftLib REUSE_FROM memshiftIO)
