//===- Writer.cpp - Writes all files or none ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Writer.h"
#include "Edit/UndoScript.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <linux/limits.h>
#include <map>
#include <set>
#include <sys/xattr.h>
#include <unistd.h>
#include <vector>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace memshift {
namespace {

/// Extended attributes by name. An access control list is one of them.
using Attributes = std::map<std::string, std::string>;

/// Who may do what with a file.
struct Metadata {
  fs::file_status Status;
  Attributes Extended;
  /// The new file takes the place of the one that this describes. So it gets
  /// that one's owner, and inherits no access control list from its folder.
  bool Replaces = false;
};

/// A set of writes that all happen or are all undone. New contents are staged
/// beside their targets first, so that a full disk shows before anything moves.
class Transaction {
public:
  Transaction();
  Transaction(const Transaction &) = delete;
  Transaction &operator=(const Transaction &) = delete;
  ~Transaction();

  Error stageFile(StringRef Path, StringRef Text, const Metadata &Like);
  Error stageLink(StringRef Path, StringRef Target);
  /// For a user's source, which must survive a kill or a power cut too.
  Error stageEdit(const SourceFile &Old, StringRef Text, const Metadata &Like);
  Error commit();

private:
  struct Write {
    std::string Path;
    /// Holds the new contents until the commit.
    std::string Staged;
    /// Holds the old contents during the commit, if there were any.
    std::string Backup;
    /// These are for an edit.
    const SourceFile *Old = nullptr;
    StringRef Text;
    /// A rename would separate a file's hard links, or change who may use it.
    bool Overwrites = false;
  };

  std::error_code makeFolders(StringRef Folder);
  Error writeUndoScript();
  Error rollBack(size_t Count, Error Cause);
  static std::error_code apply(Write &Step);
  static std::error_code undo(Write &Step);

  std::vector<Write> Writes;
  std::vector<std::string> NewFolders;
  std::string UndoScript;
  sigset_t Signals;
  sighandler_t OnSizeLimit;
};

} // namespace

static constexpr const char *AccessList = "system.posix_acl_access";
static constexpr StringLiteral ScratchPrefix = ".memshift-";
static constexpr StringLiteral ScratchPattern = "%%%%%%%%%%%%";
static constexpr StringLiteral NothingChanged = "; no file was changed";

static Error cannotWrite(StringRef Path, std::error_code Problem) {
  return failure("cannot write '" + Path + "': " + Problem.message() +
                 NothingChanged +
                 ". Check the folder's permissions and the free space");
}

static Error checkUnchanged(const SourceFile &File) {
  auto Now = MemoryBuffer::getFile(File.Path);
  if (Now && (*Now)->getBuffer() == File.Text)
    return Error::success();
  return failure("'" + File.Path + "' changed after it was read" +
                 NothingChanged + ". Run the command again");
}

static std::string nameBeside(StringRef Path) {
  SmallString<256> Name;
  fs::createUniquePath(ScratchPrefix + ScratchPattern, Name,
                       /*MakeAbsolute=*/false);
  return joinPath(sys::path::parent_path(Path), Name);
}

static std::error_code writeAndClose(int Descriptor, StringRef Text) {
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/true);
  OS << Text;
  OS.close();
  std::error_code Problem = OS.error();
  OS.clear_error();
  return Problem;
}

static Attributes attributesOf(const std::string &Path) {
  std::vector<char> Names(XATTR_LIST_MAX);
  std::vector<char> Value(XATTR_SIZE_MAX);
  const ssize_t Listed = listxattr(Path.c_str(), Names.data(), Names.size());
  Attributes Found;
  for (const StringRef Name :
       split(StringRef(Names.data(), std::max<ssize_t>(Listed, 0)), '\0'))
    if (const ssize_t Bytes = getxattr(Path.c_str(), Name.str().c_str(),
                                       Value.data(), Value.size());
        Bytes >= 0)
      Found[Name.str()].assign(Value.data(), Bytes);
  return Found;
}

/// Its Status says that it does not exist, if it cannot be read.
static Metadata metadataOf(const std::string &Path, bool Replaces) {
  Metadata Found{.Extended = attributesOf(Path), .Replaces = Replaces};
  std::ignore = fs::status(Path, Found.Status);
  return Found;
}

static bool givesSameAccess(const Metadata &A, const Metadata &B) {
  return A.Status.getUser() == B.Status.getUser() &&
         A.Status.getGroup() == B.Status.getGroup() && A.Extended == B.Extended;
}

static std::error_code create(StringRef Path, StringRef Text,
                              const Metadata &Like) {
  int Descriptor = -1;
  if (std::error_code Problem = fs::openFileForWrite(
          Path, Descriptor, fs::CD_CreateNew, fs::OF_None, fs::owner_all))
    return Problem;
  // Only root may give a file away, but a member of its group may keep that.
  const fs::file_status &Status = Like.Status;
  if (Like.Replaces &&
      fs::changeFileOwnership(Descriptor, Status.getUser(), Status.getGroup()))
    std::ignore = fs::changeFileOwnership(Descriptor, ~0U, Status.getGroup());
  if (Like.Replaces)
    fremovexattr(Descriptor, AccessList);
  for (const auto &[Name, Value] : Like.Extended)
    if (Like.Replaces || Name == AccessList)
      fsetxattr(Descriptor, Name.c_str(), Value.data(), Value.size(), 0);
  // Some file systems have no permissions to set.
  std::ignore = fs::setPermissions(Descriptor, Status.permissions());
  return writeAndClose(Descriptor, Text);
}

/// Waits until a file or folder is on the disk. Some file systems report only
/// here that they are full.
static std::error_code flushToDisk(StringRef Path) {
  int Descriptor = -1;
  if (std::error_code Problem = fs::openFileForRead(Path, Descriptor))
    return Problem;
  std::error_code Problem;
  if (fsync(Descriptor) != 0 && errno != EINVAL)
    Problem = errnoAsErrorCode();
  close(Descriptor);
  return Problem;
}

/// The file is not emptied first, so the old text always has room to return.
static std::error_code overwrite(const std::string &Path, StringRef Text) {
  int Descriptor = -1;
  std::error_code Problem =
      fs::openFileForWrite(Path, Descriptor, fs::CD_OpenExisting);
  if (Problem || (Problem = writeAndClose(Descriptor, Text)))
    return Problem;
  if (truncate(Path.c_str(), static_cast<off_t>(Text.size())) != 0)
    return errnoAsErrorCode();
  return flushToDisk(Path);
}

/// An interrupt waits until the files are all old or all new. A limit on the
/// size of files gives an error, as a full disk does.
Transaction::Transaction() : OnSizeLimit(signal(SIGXFSZ, SIG_IGN)) {
  sigset_t Held;
  sigemptyset(&Held);
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    sigaddset(&Held, Signal);
  pthread_sigmask(SIG_BLOCK, &Held, &Signals);
}

Transaction::~Transaction() {
  // With a backup gone, the script would put back only some of the files.
  if (!UndoScript.empty() && fs::remove(UndoScript))
    Writes.clear();
  for (const Write &Step : Writes)
    for (const std::string &Scratch : {Step.Staged, Step.Backup})
      if (!Scratch.empty())
        std::ignore = fs::remove(Scratch);
  for (const std::string &Folder : reverse(NewFolders))
    std::ignore = fs::remove(Folder);
  signal(SIGXFSZ, OnSizeLimit);
  pthread_sigmask(SIG_SETMASK, &Signals, nullptr);
}

std::error_code Transaction::makeFolders(StringRef Folder) {
  if (fs::exists(Folder))
    return {};
  if (std::error_code Problem = makeFolders(sys::path::parent_path(Folder)))
    return Problem;
  NewFolders.push_back(Folder.str());
  return fs::create_directory(Folder, /*IgnoreExisting=*/true, fs::all_all);
}

Error Transaction::stageFile(StringRef Path, StringRef Text,
                             const Metadata &Like) {
  Writes.push_back({Path.str(), nameBeside(Path)});
  std::error_code Problem = makeFolders(sys::path::parent_path(Path));
  if (!Problem)
    Problem = create(Writes.back().Staged, Text, Like);
  return Problem ? cannotWrite(Path, Problem) : Error::success();
}

Error Transaction::stageLink(StringRef Path, StringRef Target) {
  Writes.push_back({Path.str(), nameBeside(Path)});
  std::error_code Problem = makeFolders(sys::path::parent_path(Path));
  if (!Problem)
    Problem = fs::create_link(Target, Writes.back().Staged);
  return Problem ? cannotWrite(Path, Problem) : Error::success();
}

Error Transaction::stageEdit(const SourceFile &Old, StringRef Text,
                             const Metadata &Like) {
  if (Error Err = stageFile(Old.Path, Text, Like))
    return Err;
  Write &Step = Writes.back();
  Step.Backup = nameBeside(Old.Path);
  Step.Old = &Old;
  Step.Text = Text;
  Step.Overwrites =
      Like.Status.getLinkCount() > 1 ||
      !givesSameAccess(Like, metadataOf(Step.Staged, /*Replaces=*/true));
  std::error_code Problem = flushToDisk(Step.Staged);
  if (!Problem &&
      (Step.Overwrites || fs::create_hard_link(Old.Path, Step.Backup)))
    Problem = create(Step.Backup, Old.Text, Like);
  if (!Problem)
    Problem = flushToDisk(Step.Backup);
  return Problem ? cannotWrite(Old.Path, Problem) : Error::success();
}

Error Transaction::writeUndoScript() {
  std::vector<Replacement> Edits;
  for (const Write &Step : Writes)
    if (Step.Old)
      Edits.push_back({Step.Path, Step.Backup, Step.Staged, Step.Text});
  // One rename needs no way back.
  if (Edits.empty() || (Writes.size() == 1 && !Writes.front().Overwrites))
    return Error::success();
  const SourceFile Script = makeUndoScript(Edits);
  const std::string Staged = nameBeside(Script.Path);
  Metadata Like;
  Like.Status.permissions(fs::owner_all);
  std::error_code Problem = create(Staged, Script.Text, Like);
  if (Problem || (Problem = flushToDisk(Staged)) ||
      (Problem = fs::rename(Staged, Script.Path))) {
    std::ignore = fs::remove(Staged);
    return cannotWrite(Script.Path, Problem);
  }
  UndoScript = Script.Path;
  std::ignore = flushToDisk(sys::path::parent_path(UndoScript));
  return Error::success();
}

std::error_code Transaction::apply(Write &Step) {
  if (Step.Overwrites)
    return overwrite(Step.Path, Step.Text);
  fs::file_status Old;
  if (Step.Backup.empty() && !fs::status(Step.Path, Old, /*follow=*/false)) {
    if (is_directory(Old))
      return std::make_error_code(std::errc::is_a_directory);
    std::string Backup = nameBeside(Step.Path);
    // With a second link, the name is never without a file.
    if (!is_regular_file(Old) || fs::create_hard_link(Step.Path, Backup))
      if (std::error_code Problem = fs::rename(Step.Path, Backup))
        return Problem;
    Step.Backup = Backup;
  }
  return fs::rename(Step.Staged, Step.Path);
}

std::error_code Transaction::undo(Write &Step) {
  if (Step.Old && !errorToBool(checkUnchanged(*Step.Old)))
    return {};
  if (Step.Overwrites)
    return overwrite(Step.Path, Step.Old->Text);
  if (!Step.Backup.empty())
    return fs::rename(Step.Backup, Step.Path);
  bool WasMoved = !fs::exists(Step.Staged) && !fs::is_symlink_file(Step.Staged);
  return WasMoved ? fs::remove(Step.Path) : std::error_code();
}

/// Undoes the first Count writes. Cause says that no file was changed.
Error Transaction::rollBack(size_t Count, Error Cause) {
  std::string Lost;
  for (Write &Done : MutableArrayRef(Writes).take_front(Count)) {
    if (!undo(Done))
      continue;
    Lost += "; '" + Done.Path + "' could not be put back";
    if (!Done.Backup.empty())
      Lost += " from '" + std::exchange(Done.Backup, "") + "'";
  }
  if (Lost.empty())
    return Cause;
  if (!UndoScript.empty())
    Lost +=
        "; once that is mended, run sh '" + std::exchange(UndoScript, "") + "'";
  const std::string Message = toString(std::move(Cause));
  return failure(StringRef(Message).split(NothingChanged).first + Lost);
}

Error Transaction::commit() {
  if (Error Err = writeUndoScript())
    return Err;
  for (auto [Index, Step] : enumerate(Writes)) {
    // An editor may have saved the file while the others were staged.
    if (Step.Old)
      if (Error Err = checkUnchanged(*Step.Old))
        return rollBack(Index, std::move(Err));
    if (std::error_code Problem = apply(Step))
      return rollBack(Index + 1, cannotWrite(Step.Path, Problem));
  }
  if (!UndoScript.empty())
    for (const Write &Step : Writes)
      std::ignore = flushToDisk(sys::path::parent_path(Step.Path));
  NewFolders.clear();
  return Error::success();
}

/// root may write anything, so the mode is checked too.
static bool isReadOnly(StringRef Path, const fs::file_status &Status) {
  return !fs::can_write(Path) || !(Status.permissions() & fs::all_write);
}

Error writeInPlace(ArrayRef<SourceFile> Files,
                   ArrayRef<RewrittenFile> Changed) {
  if (Changed.empty())
    return Error::success();
  if (Error Err = checkNotInterrupted(Files))
    return Err;
  // The edits rest on the files that they leave alone, too.
  for (const SourceFile &File : Files)
    if (Error Err = checkUnchanged(File))
      return Err;
  Transaction Writes;
  for (const RewrittenFile &New : Changed) {
    const SourceFile &Old = Files[New.File];
    const Metadata Like = metadataOf(Old.Path, /*Replaces=*/true);
    if (isReadOnly(Old.Path, Like.Status))
      return failure(
          "'" + Old.Path + "' is read-only" + NothingChanged +
          ". Make it writable, or send a rewrite elsewhere with -o DIR");
    if (Error Err = Writes.stageEdit(Old, New.Text, Like))
      return Err;
  }
  return Writes.commit();
}

std::vector<std::string> findScratchFiles(ArrayRef<SourceFile> Files) {
  std::set<StringRef> Folders;
  for (const SourceFile &File : Files)
    Folders.insert(sys::path::parent_path(File.Path));
  std::vector<std::string> Found;
  for (const StringRef Folder : Folders) {
    std::error_code Unlisted;
    for (fs::directory_iterator It(Folder, Unlisted), End;
         It != End && !Unlisted; It.increment(Unlisted))
      if (StringRef Name = sys::path::filename(It->path());
          Name.consume_front(ScratchPrefix) &&
          Name.size() == ScratchPattern.size() && all_of(Name, isHexDigit))
        Found.push_back(It->path());
  }
  sort(Found);
  return Found;
}

Error writeTree(ArrayRef<SourceFile> Files, ArrayRef<RewrittenFile> Changed,
                ArrayRef<std::string> Aliases, StringRef Folder) {
  std::map<std::string, StringRef> Texts;
  for (const SourceFile &File : Files)
    Texts[File.Path] = File.Text;
  for (const RewrittenFile &File : Changed)
    Texts[Files[File.File].Path] = File.Text;
  std::set<std::string> Names;
  for (const std::string &Alias : Aliases)
    if (Texts.contains(realPath(Alias)))
      Names.insert(Alias);
  for (const SourceFile &File : Files)
    Names.insert(File.Path);
  if (Names.empty())
    return Error::success();

  StringRef Root = sys::path::parent_path(*Names.begin());
  std::set<std::string> Inputs;
  for (const std::string &Name : Names) {
    Root = commonFolder(Root, Name);
    Inputs.insert(realFolderPath(Name));
  }
  std::string Output = realPath(Folder);
  auto TargetOf = [&](StringRef Name) {
    return realFolderPath(joinPath(Output, relativePath(Name, Root)));
  };
  for (const std::string &Name : Names)
    if (Inputs.contains(TargetOf(Name)))
      return failure("writing to '" + Folder + "' would replace the input '" +
                     TargetOf(Name) + "'; name another folder, or edit in " +
                     "place with -i");

  Transaction Writes;
  auto Stage = [&](const std::string &Name) -> Error {
    std::string Target = TargetOf(Name);
    auto Text = Texts.find(Name);
    if (Text == Texts.end())
      return Writes.stageLink(Target,
                              relativePath(TargetOf(realPath(Name)),
                                           sys::path::parent_path(Target)));
    Metadata Like = metadataOf(Name, /*Replaces=*/false);
    if (!exists(Like.Status))
      Like.Status.permissions(fs::owner_read | fs::owner_write);
    return Writes.stageFile(Target, Text->second, Like);
  };
  for (const std::string &Name : Names)
    if (Error Err = Stage(Name))
      return Err;
  return Writes.commit();
}

Error writeReport(StringRef Path, StringRef Text, StringRef Mark) {
  std::string Target = realPath(Path);
  Metadata Like = metadataOf(Target, /*Replaces=*/fs::exists(Target));
  fs::file_status &Status = Like.Status;
  if (!Like.Replaces) {
    Status.permissions(static_cast<fs::perms>((fs::all_read | fs::all_write) &
                                              ~fs::getUmask()));
  } else if (!is_regular_file(Status)) {
    return failure("'" + Path + "' is not a plain file; name one");
  } else if (isReadOnly(Target, Status)) {
    return failure("'" + Path + "' is read-only; make it writable");
  } else if (auto Old = MemoryBuffer::getFile(Target);
             Status.getSize() != 0 &&
             !(Old && (*Old)->getBuffer().contains(Mark))) {
    return failure(
        "'" + Path +
        "' holds something else; name another file, or delete it first");
  }
  Transaction Writes;
  if (Error Err = Writes.stageFile(Target, Text, Like))
    return Err;
  return Writes.commit();
}

} // namespace memshift
