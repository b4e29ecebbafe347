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

FileCache::FileCache(const StringMap<std::string> &Overlay)
    : Root(workingFolder()) {
  for (const auto &[Path, Text] : Overlay)
    if (sys::fs::UniqueID Id; !sys::fs::getUniqueID(Path, Id))
      Replaced[Id] = Text;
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
  sys::fs::file_status Status;
  if (const std::error_code Problem = sys::fs::status(Path, Status))
    return {Problem};
  Entry Found{vfs::Status::copyWithNewName(Status, Path)};
  SmallString<256> Real;
  if (is_regular_file(Status))
    Found.Text = readFile(Path, Status.getSize(), Real);
  Found.RealPath = Real.empty() ? realPath(Path) : Real.str().str();
  if (const auto Other = Replaced.find(Status.getUniqueID());
      Other != Replaced.end()) {
    Found.Text = MemoryBuffer::getMemBuffer(Other->second);
    Found.Status =
        vfs::Status::copyWithNewSize(*Found.Status, Other->second.size());
  }
  Found.State = Found.Text             ? digestOf(Found.Text->getBuffer())
                : is_directory(Status) ? "folder"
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
