# Most of a file's time in the compiler, and again in clang-tidy, would go to a
# few headers that nearly all files of its layer include. Each set of them is
# precompiled by the lowest layer that may include it.

# precompile(OWNER HEADERS header... USERS target...)
function(precompile owner)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "HEADERS;USERS")
  target_precompile_headers(${owner} PRIVATE ${_HEADERS})
  foreach(user IN LISTS _USERS)
    if(TARGET ${user})
      target_precompile_headers(${user} REUSE_FROM ${owner})
    endif()
  endforeach()
endfunction()

set(standard <algorithm> <array> <chrono> <functional> <map> <memory> <mutex>
  <optional> <set> <string> <variant> <vector>)
set(llvm ${standard}
  <llvm/ADT/DenseMap.h> <llvm/ADT/DenseSet.h> <llvm/ADT/STLExtras.h>
  <llvm/ADT/SetVector.h> <llvm/ADT/SmallString.h> <llvm/ADT/StringExtras.h>
  <llvm/ADT/StringMap.h> <llvm/ADT/StringSet.h> <llvm/Support/Error.h>
  <llvm/Support/FileSystem.h> <llvm/Support/FormatVariadic.h>
  <llvm/Support/JSON.h> <llvm/Support/MemoryBuffer.h> <llvm/Support/Path.h>
  <llvm/Support/Regex.h> <llvm/Support/raw_ostream.h>)

precompile(memshiftModel
  HEADERS ${llvm} <Model/Program.h>
  USERS memshiftApi memshiftBuild memshiftEdit memshiftReport memshiftSettings)

precompile(memshiftFrontend
  HEADERS ${llvm} <Frontend/Lowering/FunctionLowering.h> <clang/AST/Attr.h>
    <clang/AST/DynamicRecursiveASTVisitor.h> <clang/Frontend/CompilerInstance.h>
    <clang/Frontend/FrontendAction.h> <clang/Lex/Preprocessor.h>)

precompile(memshiftAnalysis
  HEADERS ${llvm} <Analysis/Analysis.h>
  USERS memshiftCheck memshiftDriver memshiftExplain memshiftLint
    memshiftServer memshiftTransform memshiftVerify memshift memshift-mutate
    memshift-unit-tests)

if(BUILD_TESTING)
  precompile(memshift-sim HEADERS ${llvm} <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
  precompile(memshift-sim-runtime HEADERS ${standard})
endif()
