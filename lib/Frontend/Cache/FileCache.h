//===- FileCache.h - The files, as one load sees them -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_CACHE_FILECACHE_H
#define MEMSHIFT_FRONTEND_CACHE_FILECACHE_H

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/VirtualFileSystem.h"
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace memshift {

/// What some paths led to: nothing, a folder, or a file with certain contents.
/// Work that looked at no other path comes out the same wherever this holds.
struct Record {
  /// Paths in the working folder are relative, so that a checkout can move.
  std::string Text;
  /// One of the files may spell out the working folder, so it cannot.
  bool IsPinned = false;
};

/// All that a piece of work has read, or has looked for in vain.
struct Dependencies {
  llvm::StringSet<> Paths;
  /// Those of the earlier work that it builds on.
  std::vector<const Record *> Inherited;
};

/// 128 bits, in hexadecimal.
std::string digestOf(llvm::StringRef Bytes);

/// Reads each path once. So Clang, the model and the cache see the same bytes,
/// even if a file is saved meanwhile. Thread-safe.
class FileCache {
public:
  struct Entry {
    llvm::ErrorOr<llvm::vfs::Status> Status;
    std::string RealPath;
    /// Null unless this is a regular file that can be read.
    std::unique_ptr<llvm::MemoryBuffer> Text;
    /// Differs if the kind, the real path or the contents do.
    std::string State;
    /// The contents are not those on disk, and no rewrite has made them.
    bool IsUnsaved = false;
  };

  /// Both map real paths to text that stands in for the file, under any name.
  /// Overlay is what a rewrite has made. It hides Unsaved, which is an
  /// editor's.
  explicit FileCache(const llvm::StringMap<std::string> &Overlay = {},
                     const llvm::StringMap<std::string> &Unsaved = {});

  /// Path is absolute.
  const Entry &look(llvm::StringRef Path);
  bool hasOverlay() const { return HasOverlay; }

  Record record(const llvm::StringSet<> &Paths);
  bool agreesWith(const Record &Earlier);
  /// The regular files among the paths of a record.
  std::vector<std::string> filesIn(const Record &Earlier);

private:
  Entry read(llvm::StringRef Path) const;
  /// Visits each absolute path with its state, until Visit gives false.
  bool
  allOf(const Record &Earlier,
        llvm::function_ref<bool(llvm::StringRef, llvm::StringRef)> Visit) const;

  const std::string Root;
  const bool HasOverlay;
  /// With each text, whether it is from Unsaved.
  std::map<llvm::sys::fs::UniqueID, std::pair<std::string, bool>> Replaced;
  /// Some of those files are not on disk.
  bool HasNewFiles = false;
  std::mutex Lock;
  llvm::StringMap<Entry> Entries;
  /// The digests of the records that have been found to hold.
  llvm::StringSet<> Agreed;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_CACHE_FILECACHE_H
