//===- Writer.cpp - Writes all files or none ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Writer.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <map>
#include <set>
#include <vector>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace memshift {
namespace {

/// A set of writes that all happen or are all undone. New contents are staged
/// beside their targets first, so that a full disk shows before anything moves.
class Transaction {
public:
  Transaction();
  Transaction(const Transaction &) = delete;
  Transaction &operator=(const Transaction &) = delete;
  ~Transaction();

  /// The new file takes its permissions from Like, and its owner if KeepOwner.
  Error stageFile(StringRef Path, StringRef Text, const fs::file_status &Like,
                  bool KeepOwner);
  Error stageLink(StringRef Path, StringRef Target);
  /// For a file with several hard links, which a rename would separate.
  void stageOverwrite(StringRef Path, StringRef Text, StringRef Original);
  Error commit();

private:
  struct Write {
    std::string Path;
    /// Holds the new contents until the commit. Empty for an overwrite.
    std::string Staged;
    /// Holds the old contents during the commit, if there were any.
    std::string Backup;
    StringRef Text;
    StringRef Original;
  };

  std::error_code makeFolders(StringRef Folder);
  static std::error_code apply(Write &Step);
  static std::error_code undo(Write &Step);

  std::vector<Write> Writes;
  std::vector<std::string> NewFolders;
  sigset_t Signals;
};

} // namespace

static Error cannotWrite(StringRef Path, std::error_code Problem) {
  return failure("cannot write '" + Path + "': " + Problem.message() +
                 "; no file was changed. Check the folder's permissions and "
                 "the free space");
}

static std::string nameBeside(StringRef Path) {
  SmallString<256> Name;
  fs::createUniquePath(".memshift-%%%%%%%%%%%%", Name, /*MakeAbsolute=*/false);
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

static std::error_code overwrite(StringRef Path, StringRef Text) {
  int Descriptor = -1;
  if (std::error_code Problem = fs::openFileForWrite(Path, Descriptor))
    return Problem;
  return writeAndClose(Descriptor, Text);
}

/// An interrupt waits until the files are all old or all new.
Transaction::Transaction() {
  sigset_t Held;
  sigemptyset(&Held);
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    sigaddset(&Held, Signal);
  pthread_sigmask(SIG_BLOCK, &Held, &Signals);
}

Transaction::~Transaction() {
  for (const Write &Step : Writes)
    for (const std::string &Scratch : {Step.Staged, Step.Backup})
      if (!Scratch.empty())
        std::ignore = fs::remove(Scratch);
  for (const std::string &Folder : reverse(NewFolders))
    std::ignore = fs::remove(Folder);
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
                             const fs::file_status &Like, bool KeepOwner) {
  std::string Staged = nameBeside(Path);
  int Descriptor = -1;
  std::error_code Problem = makeFolders(sys::path::parent_path(Path));
  if (!Problem)
    Problem = fs::openFileForWrite(Staged, Descriptor, fs::CD_CreateNew,
                                   fs::OF_None, fs::owner_all);
  if (Problem)
    return cannotWrite(Path, Problem);
  Writes.push_back({Path.str(), Staged});
  // Only root may give a file away, but a member of its group may keep that.
  if (KeepOwner &&
      fs::changeFileOwnership(Descriptor, Like.getUser(), Like.getGroup()))
    std::ignore = fs::changeFileOwnership(Descriptor, ~0U, Like.getGroup());
  // Some file systems have no permissions to set.
  std::ignore = fs::setPermissions(Descriptor, Like.permissions());
  Problem = writeAndClose(Descriptor, Text);
  return Problem ? cannotWrite(Path, Problem) : Error::success();
}

Error Transaction::stageLink(StringRef Path, StringRef Target) {
  std::string Staged = nameBeside(Path);
  std::error_code Problem = makeFolders(sys::path::parent_path(Path));
  if (!Problem)
    Problem = fs::create_link(Target, Staged);
  if (Problem)
    return cannotWrite(Path, Problem);
  Writes.push_back({Path.str(), Staged});
  return Error::success();
}

void Transaction::stageOverwrite(StringRef Path, StringRef Text,
                                 StringRef Original) {
  Writes.push_back({Path.str(), "", "", Text, Original});
}

std::error_code Transaction::apply(Write &Step) {
  if (Step.Staged.empty())
    return overwrite(Step.Path, Step.Text);
  fs::file_status Old;
  if (!fs::status(Step.Path, Old, /*follow=*/false)) {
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
  if (Step.Staged.empty())
    return overwrite(Step.Path, Step.Original);
  if (!Step.Backup.empty())
    return fs::rename(Step.Backup, Step.Path);
  bool WasMoved = !fs::exists(Step.Staged) && !fs::is_symlink_file(Step.Staged);
  return WasMoved ? fs::remove(Step.Path) : std::error_code();
}

Error Transaction::commit() {
  for (auto [Index, Step] : enumerate(Writes)) {
    std::error_code Problem = apply(Step);
    if (!Problem)
      continue;
    std::string Lost;
    for (Write &Done : MutableArrayRef(Writes).take_front(Index + 1)) {
      if (!undo(Done))
        continue;
      Lost += "; '" + Done.Path + "' could not be put back";
      if (!Done.Backup.empty())
        Lost += " from '" + std::exchange(Done.Backup, "") + "'";
    }
    if (Lost.empty())
      return cannotWrite(Step.Path, Problem);
    return failure("cannot write '" + Step.Path + "': " + Problem.message() +
                   Lost);
  }
  NewFolders.clear();
  return Error::success();
}

/// root may write anything, so the mode is checked too.
static bool isReadOnly(StringRef Path, const fs::file_status &Status) {
  return !fs::can_write(Path) || !(Status.permissions() & fs::all_write);
}

static Error checkReplaceable(const SourceFile &File, fs::file_status &Status) {
  auto Now = MemoryBuffer::getFile(File.Path);
  if (!Now || fs::status(File.Path, Status) || (*Now)->getBuffer() != File.Text)
    return failure("'" + File.Path + "' changed after it was read; no file " +
                   "was changed. Run the command again");
  if (isReadOnly(File.Path, Status))
    return failure("'" + File.Path + "' is read-only; no file was changed. " +
                   "Make it writable, or send a rewrite elsewhere with -o DIR");
  return Error::success();
}

Error writeInPlace(ArrayRef<SourceFile> Files,
                   ArrayRef<RewrittenFile> Changed) {
  std::vector<fs::file_status> Statuses(Changed.size());
  for (auto [New, Status] : zip_equal(Changed, Statuses))
    if (Error Err = checkReplaceable(Files[New.File], Status))
      return Err;
  Transaction Writes;
  for (auto [New, Status] : zip_equal(Changed, Statuses)) {
    const SourceFile &Old = Files[New.File];
    if (Status.getLinkCount() > 1)
      Writes.stageOverwrite(Old.Path, New.Text, Old.Text);
    else if (Error Err = Writes.stageFile(Old.Path, New.Text, Status,
                                          /*KeepOwner=*/true))
      return Err;
  }
  return Writes.commit();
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
    fs::file_status Status;
    if (fs::status(Name, Status))
      Status.permissions(fs::owner_read | fs::owner_write);
    return Writes.stageFile(Target, Text->second, Status, /*KeepOwner=*/false);
  };
  for (const std::string &Name : Names)
    if (Error Err = Stage(Name))
      return Err;
  return Writes.commit();
}

Error writeReport(StringRef Path, StringRef Text, StringRef Mark) {
  std::string Target = realPath(Path);
  fs::file_status Status;
  bool Exists = !fs::status(Target, Status);
  if (!Exists) {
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
  if (Error Err = Writes.stageFile(Target, Text, Status, /*KeepOwner=*/Exists))
    return Err;
  return Writes.commit();
}

} // namespace memshift
