//===- SystemHeaders.cpp - The border of the user's code ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/SystemHeaders.h"
#include "Frontend/Shims.h"
#include "Frontend/Toolchain.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace memshift {
namespace {

constexpr llvm::StringLiteral NvccMacros[] = {"__NVCC__",
                                              "__CUDACC_VER_MAJOR__",
                                              "__CUDACC_VER_MINOR__",
                                              "__CUDACC_VER_BUILD__",
                                              "__CUDACC_EXTENDED_LAMBDA__",
                                              "__CUDACC_RELAXED_CONSTEXPR__",
                                              "__CUDACC_DEBUG__"};

class SystemHeaderWatcher : public PPCallbacks {
public:
  explicit SystemHeaderWatcher(Preprocessor &PP)
      : PP(PP), SM(PP.getSourceManager()) {}

  void FileChanged(SourceLocation Loc, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind Kind, FileID) override {
    if (Reason == EnterFile && !SrcMgr::isSystem(Kind) &&
        isLibraryHeader(Loc)) {
      // This is what `#pragma GCC system_header` does.
      Kind = SrcMgr::C_System;
      SM.AddLineNote(Loc, /*LineNo=*/2, /*FilenameID=*/-1, false, false, Kind);
    }
    if (!SrcMgr::isSystem(Kind)) {
      showMacros();
      return;
    }
    for (StringRef Name : NvccMacros)
      hideMacro(Name, Loc);
    if (Reason == SystemHeaderPragma && SM.getFilename(Loc) == CudaPrelude)
      hideCommandLineMacros(Loc);
  }

private:
  bool isLibraryHeader(SourceLocation Loc) const {
    FileID File = SM.getFileID(Loc);
    OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
    if (!Entry || File == SM.getMainFileID())
      return false;
    SmallString<256> Path(Entry->getName());
    SM.getFileManager().makeAbsolutePath(Path);
    // By way of Clang's file system, which tells the cache what was looked for.
    llvm::vfs::FileSystem &Disk = SM.getFileManager().getVirtualFileSystem();
    return isRuntimeFile(Path, Disk) ||
           isToolkitFolder(llvm::sys::path::parent_path(Path), Disk);
  }

  void hideMacro(StringRef Name, SourceLocation Loc) {
    IdentifierInfo *Identifier = PP.getIdentifierInfo(Name);
    if (MacroInfo *Macro = PP.getMacroInfo(Identifier)) {
      Hidden.emplace_back(Identifier, Macro);
      PP.appendMacroDirective(Identifier, new (PP.getPreprocessorAllocator())
                                              UndefMacroDirective(Loc));
    }
  }

  /// Clang reads more headers ahead of the file than nvcc does, and a macro
  /// such as -DN=4 breaks them. Those that configure a header stay.
  void hideCommandLineMacros(SourceLocation Loc) {
    for (const auto &[Definition, IsUndef] : PP.getPreprocessorOpts().Macros) {
      StringRef Name = StringRef(Definition).take_while([](char C) {
        return isAsciiIdentifierContinue(C);
      });
      if (!Name.starts_with("_") && !Name.starts_with("CUDA") &&
          Name != "NDEBUG")
        hideMacro(Name, Loc);
    }
  }

  void showMacros() {
    for (auto [Identifier, Macro] : Hidden)
      PP.appendDefMacroDirective(Identifier, Macro);
    Hidden.clear();
  }

  Preprocessor &PP;
  SourceManager &SM;
  SmallVector<std::pair<IdentifierInfo *, MacroInfo *>> Hidden;
};

} // namespace

void watchSystemHeaders(Preprocessor &PP) {
  PP.addPPCallbacks(std::make_unique<SystemHeaderWatcher>(PP));
}

} // namespace memshift
