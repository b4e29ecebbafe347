//===- FileCache.cpp - The files, as one load sees them -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Cache/FileCache.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace memshift {

/// The state of a pipe or an unreadable file, which may hold anything.
static constexpr StringLiteral Opaque = "opaque";

std::string digestOf(StringRef Bytes) {
  const XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bytes));
  return utohexstr(Hash.high64, /*LowerCase=*/true, /*Width=*/16) +
         utohexstr(Hash.low64, /*LowerCase=*/true, /*Width=*/16);
}

/// For a file that is not on disk.
static sys::fs::UniqueID inventId(StringRef RealPath) {
  return {/*Device=*/UINT64_MAX - 1, xxh3_64bits(RealPath)};
}

FileCache::FileCache(const StringMap<std::string> &Overlay,
                     const StringMap<std::string> &Unsaved)
    : Root(workingFolder()), HasOverlay(!Overlay.empty()) {
  for (const StringMap<std::string> *Texts : {&Unsaved, &Overlay})
    for (const auto &[Path, Text] : *Texts) {
      sys::fs::UniqueID Id;
      if (sys::fs::getUniqueID(Path, Id)) {
        Id = inventId(Path);
        HasNewFiles = true;
      }
      Replaced[Id] = {Text, Texts == &Unsaved};
    }
}

/// Opening a file is the quickest way to its real path, too.
static std::unique_ptr<MemoryBuffer> readFile(StringRef Path, uint64_t Size,
                                              SmallVectorImpl<char> &RealPath) {
  std::optional<sys::fs::file_t> File = expectedToOptional(
      sys::fs::openNativeFileForRead(Path, sys::fs::OF_None, &RealPath));
  if (!File)
    return nullptr;
  // A mapping would follow later changes of the file.
  auto Text = MemoryBuffer::getOpenFile(*File, Path, Size,
                                        /*RequiresNullTerminator=*/true,
                                        /*IsVolatile=*/true);
  std::ignore = sys::fs::closeFile(*File);
  return Text ? std::move(*Text) : nullptr;
}

FileCache::Entry FileCache::read(StringRef Path) const {
  sys::fs::file_status OnDisk;
  const std::error_code Problem = sys::fs::status(Path, OnDisk);
  if (Problem && !(HasNewFiles && Replaced.contains(inventId(realPath(Path)))))
    return {Problem};
  Entry Found{Problem ? vfs::Status(Path, inventId(realPath(Path)), {}, 0, 0, 0,
                                    sys::fs::file_type::regular_file,
                                    sys::fs::all_read)
                      : vfs::Status::copyWithNewName(OnDisk, Path)};
  SmallString<256> Real;
  if (is_regular_file(OnDisk))
    Found.Text = readFile(Path, OnDisk.getSize(), Real);
  Found.RealPath = Real.empty() ? realPath(Path) : Real.str().str();
  if (const auto Other = Replaced.find(Found.Status->getUniqueID());
      Other != Replaced.end()) {
    const auto &[Text, IsEditors] = Other->second;
    Found.IsUnsaved =
        IsEditors && (!Found.Text || Found.Text->getBuffer() != Text);
    Found.Text = MemoryBuffer::getMemBuffer(Text);
    Found.Status = vfs::Status::copyWithNewSize(*Found.Status, Text.size());
  }
  Found.State = Found.Text             ? digestOf(Found.Text->getBuffer())
                : is_directory(OnDisk) ? "folder"
                                       : Opaque.str();
  Found.State += ' ' + displayPath(Found.RealPath, Root);
  return Found;
}

const FileCache::Entry &FileCache::look(StringRef Path) {
  std::unique_lock Guard(Lock);
  if (const auto Known = Entries.find(Path); Known != Entries.end())
    return Known->second;
  Guard.unlock();
  Entry Found = read(Path);
  Guard.lock();
  return Entries.try_emplace(Path, std::move(Found)).first->second;
}

Record FileCache::record(const StringSet<> &Paths) {
  std::vector<StringRef> Sorted(Paths.keys().begin(), Paths.keys().end());
  sort(Sorted);
  const std::string Folder = StringRef(Root).rtrim('/').str() + '/';
  Record Made;
  for (const StringRef Path : Sorted) {
    const Entry &Found = look(Path);
    Made.Text += displayPath(Path, Root) + '\0' + Found.State + '\0';
    // As in `#include "/home/me/project/sizes.h"`.
    const StringRef Text = Found.Text ? Found.Text->getBuffer() : "";
    Made.IsPinned |= Text.contains('"' + Folder) || Text.contains('<' + Folder);
  }
  return Made;
}

bool FileCache::allOf(const Record &Earlier,
                      function_ref<bool(StringRef, StringRef)> Visit) const {
  for (StringRef Rest = Earlier.Text, Path, State; !Rest.empty();) {
    std::tie(Path, Rest) = Rest.split('\0');
    std::tie(State, Rest) = Rest.split('\0');
    if (!Visit(Path.starts_with("/") ? Path : StringRef(joinPath(Root, Path)),
               State))
      return false;
  }
  return true;
}

bool FileCache::agreesWith(const Record &Earlier) {
  // All units inherit the long record of their prelude.
  const std::string Digest = digestOf(Earlier.Text);
  if (const std::scoped_lock Guard(Lock); Agreed.contains(Digest))
    return true;
  if (!allOf(Earlier, [&](StringRef Path, StringRef State) {
        return look(Path).State == State && !State.starts_with(Opaque);
      }))
    return false;
  const std::scoped_lock Guard(Lock);
  Agreed.insert(Digest);
  return true;
}

std::vector<std::string> FileCache::filesIn(const Record &Earlier) {
  std::vector<std::string> Paths;
  allOf(Earlier, [&](StringRef Path, StringRef) {
    if (look(Path).Text)
      Paths.push_back(Path.str());
    return true;
  });
  return Paths;
}

} // namespace memshift
