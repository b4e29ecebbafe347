//===- SourceFileSystem.cpp - The disk, as Clang sees it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/SourceFileSystem.h"
#include "Frontend/Parse/Dialect.h"
#include "Frontend/Parse/Shims.h"

using namespace llvm;

namespace memshift {
namespace {

class TextFile : public vfs::File {
public:
  TextFile(vfs::Status Status, StringRef Text)
      : Status(std::move(Status)), Text(Text) {}

  ErrorOr<vfs::Status> status() override { return Status; }
  std::error_code close() override { return {}; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name, int64_t,
                                                   bool, bool) override {
    std::string Repaired = Text.str();
    joinChevrons(Repaired);
    separateOperands(Repaired);
    return Repaired == Text ? MemoryBuffer::getMemBuffer(Text, Name.str())
                            : MemoryBuffer::getMemBufferCopy(Repaired, Name);
  }

private:
  vfs::Status Status;
  StringRef Text;
};

class SourceFileSystem : public vfs::ProxyFileSystem {
public:
  SourceFileSystem(FileCache &Files, const Repairs &Repaired,
                   Dependencies &Seen)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()), Files(Files),
        Repaired(Repaired), Seen(Seen) {}

  ErrorOr<vfs::Status> status(const Twine &Path) override {
    const FileCache::Entry &Found = look(Path);
    if (!Found.Status)
      return Found.Status;
    return vfs::Status::copyWithNewName(*Found.Status, Path);
  }

  bool exists(const Twine &Path) override { return bool(look(Path).Status); }

  std::error_code getRealPath(const Twine &Path,
                              SmallVectorImpl<char> &Output) override {
    const FileCache::Entry &Found = look(Path);
    Output.assign(Found.RealPath.begin(), Found.RealPath.end());
    return Found.Status.getError();
  }

  ErrorOr<std::unique_ptr<vfs::File>>
  openFileForRead(const Twine &Path) override {
    const FileCache::Entry &Found = look(Path);
    if (!Found.Status)
      return Found.Status.getError();
    if (!Found.Text)
      return ProxyFileSystem::openFileForRead(Path);
    const auto Mended = Repaired.find(Found.RealPath);
    return std::make_unique<TextFile>(
        vfs::Status::copyWithNewName(*Found.Status, Path),
        Mended == Repaired.end() ? Found.Text->getBuffer()
                                 : StringRef(Mended->second));
  }

private:
  const FileCache::Entry &look(const Twine &Path) {
    static const FileCache::Entry Missing{
        std::make_error_code(std::errc::no_such_file_or_directory)};
    SmallString<256> Absolute;
    Path.toVector(Absolute);
    if (makeAbsolute(Absolute) || Absolute.starts_with(ShimRoot))
      return Missing;
    Seen.Paths.insert(Absolute);
    return Files.look(Absolute);
  }

  FileCache &Files;
  const Repairs &Repaired;
  Dependencies &Seen;
};

} // namespace

IntrusiveRefCntPtr<vfs::OverlayFileSystem>
makeSourceFileSystem(FileCache &Files, StringRef Directory,
                     const Repairs &Repaired, Dependencies &Seen) {
  auto Disk = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      makeIntrusiveRefCnt<SourceFileSystem>(Files, Repaired, Seen));
  Disk->pushOverlay(makeShimFileSystem());
  // A stale database may name a folder that is gone. Its paths are absolute by
  // now, so the parse can go on.
  std::ignore = Disk->setCurrentWorkingDirectory(Directory);
  return Disk;
}

} // namespace memshift
