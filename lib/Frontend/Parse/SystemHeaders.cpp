//===- SystemHeaders.cpp - The border of the user's code ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/SystemHeaders.h"
#include "Frontend/Commands/Toolchain.h"
#include "Frontend/Parse/Shims.h"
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
                                              "__CUDACC_DEBUG__",
                                              "__CUDA_ARCH_LIST__"};

/// Each of these has two definitions, or lacks one: Clang's and GCC's. The one
/// that is not in force is kept in a macro whose name starts with Stash, so
/// that a precompiled prelude has it too. Only GCC has the first.
constexpr llvm::StringLiteral CompilerMacros[] = {"__MEMSHIFT_AS_GCC__",
                                                  "__GNUC__",
                                                  "__GNUC_MINOR__",
                                                  "__GNUC_PATCHLEVEL__",
                                                  "__GNUG__",
                                                  "__clang__",
                                                  "__clang_major__",
                                                  "__clang_minor__",
                                                  "__clang_patchlevel__",
                                                  "__clang_version__",
                                                  "__llvm__",
                                                  "__CUDA__",
                                                  "__NVPTX__"};
constexpr llvm::StringLiteral Stash = "__memshift_stash";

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
    if (PP.isMacroDefined(SrcMgr::isSystem(Kind)
                              ? CompilerMacros[0].str()
                              : (Stash + CompilerMacros[0]).str()))
      swapCompilerMacros(Loc);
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

  /// A null Macro undefines Name.
  void define(IdentifierInfo *Name, MacroInfo *Macro, SourceLocation Loc) {
    if (Macro)
      PP.appendDefMacroDirective(Name, Macro);
    else if (PP.isMacroDefined(Name))
      PP.appendMacroDirective(Name, new (PP.getPreprocessorAllocator())
                                        UndefMacroDirective(Loc));
  }

  void swapCompilerMacros(SourceLocation Loc) {
    for (const StringRef Name : CompilerMacros) {
      IdentifierInfo *Shown = PP.getIdentifierInfo(Name);
      IdentifierInfo *Kept = PP.getIdentifierInfo((Stash + Name).str());
      MacroInfo *Old = PP.getMacroInfo(Shown);
      define(Shown, PP.getMacroInfo(Kept), Loc);
      define(Kept, Old, Loc);
    }
  }

  void hideMacro(StringRef Name, SourceLocation Loc) {
    IdentifierInfo *Identifier = PP.getIdentifierInfo(Name);
    if (MacroInfo *Macro = PP.getMacroInfo(Identifier)) {
      Hidden.emplace_back(Identifier, Macro);
      define(Identifier, nullptr, Loc);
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

std::vector<std::string> poseAsGcc(unsigned Version, bool IsCxx) {
  auto Define = [](StringRef Name, unsigned Value) {
    return ("-D" + Stash + Name + "=" + Twine(Value)).str();
  };
  // The first release of a series is N.1.0.
  std::vector<std::string> Arguments = {
      Define(CompilerMacros[0], 1), Define("__GNUC__", Version),
      Define("__GNUC_MINOR__", 1), Define("__GNUC_PATCHLEVEL__", 0)};
  if (IsCxx)
    Arguments.push_back(Define("__GNUG__", Version));
  return Arguments;
}

bool mayTestCompiler(const SourceManager &SM) {
  for (unsigned Index = 0; Index < SM.local_sloc_entry_size(); ++Index) {
    const SrcMgr::SLocEntry &Entry = SM.getLocalSLocEntry(Index);
    if (!Entry.isFile() ||
        SrcMgr::isSystem(Entry.getFile().getFileCharacteristic()))
      continue;
    const SrcMgr::ContentCache &Content = Entry.getFile().getContentCache();
    const StringRef Text = Content.getBufferDataIfLoaded().value_or("");
    if (Content.OrigEntry && llvm::any_of(CompilerMacros, [&](StringRef Name) {
          return Text.contains(Name) || Text.contains("__GNUC_PREREQ");
        }))
      return true;
  }
  return false;
}

bool stopPosing(std::vector<std::string> &Arguments) {
  return std::erase_if(Arguments, [](StringRef Argument) {
           return Argument.starts_with(("-D" + Stash).str());
         }) != 0;
}

} // namespace memshift
