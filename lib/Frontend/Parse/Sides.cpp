//===- Sides.cpp - Code that differs between host and device --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Sides.h"
#include "Frontend/Commands/Toolchain.h"
#include "Frontend/Parse/Shims.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

static bool namesSide(StringRef Text) {
  // Parts of the names of the macros that only one side has.
  static constexpr StringLiteral Words[] = {
      "__CUDA_ARCH",    "__HIP_ARCH_",
      "__NVPTX__",      "__AMDGCN__",
      "__AMDGPU__",     "__gfx",
      "__GFX",          "PTX_ARCH",
      "NV_IF_",         "NV_DISPATCH_TARGET",
      "DEVICE_COMPIL",  "HOST_COMPILATION",
      "IS_DEVICE_CODE", "IS_HOST_CODE"};
  return any_of(Words, [&](StringRef Word) { return Text.contains(Word); });
}

bool dependsOnSide(const clang::Preprocessor &PP) {
  for (const auto &[Macro, IsUndef] : PP.getPreprocessorOpts().Macros)
    if (namesSide(StringRef(Macro).split('=').second))
      return true;

  const clang::SourceManager &SM = PP.getSourceManager();
  const StringRef Resources =
      PP.getHeaderSearchInfo().getHeaderSearchOpts().ResourceDir;
  StringMap<bool> Known;
  auto IsToolchains = [&](StringRef Path) {
    const StringRef Folder = sys::path::parent_path(Path);
    const auto [Entry, IsNew] = Known.try_emplace(Folder);
    if (IsNew)
      Entry->second =
          Path.starts_with(Resources) || Path.contains("/include/memshift/") ||
          isToolkitFolder(Folder, PP.getFileManager().getVirtualFileSystem());
    return Entry->second;
  };
  for (unsigned Index = 0; Index < SM.local_sloc_entry_size(); ++Index) {
    const clang::SrcMgr::SLocEntry &Entry = SM.getLocalSLocEntry(Index);
    if (!Entry.isFile())
      continue;
    const clang::SrcMgr::FileInfo &File = Entry.getFile();
    const clang::SrcMgr::ContentCache &Content = File.getContentCache();
    if (Content.OrigEntry &&
        !Content.OrigEntry->getName().starts_with(ShimRoot) &&
        !(clang::SrcMgr::isSystem(File.getFileCharacteristic()) &&
          IsToolchains(Content.OrigEntry->getName())) &&
        namesSide(Content.getBufferDataIfLoaded().value_or("")))
      return true;
  }
  return false;
}

} // namespace memshift
