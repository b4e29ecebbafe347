//===- Cache.h - Results kept between runs ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An entry is named by a hash of its Key. It holds a payload, and names the
// Records of the files that went into it. Those are files of their own, named
// by their contents, so all units share the record of one prelude.
//
// Each file appears by renaming and has a checksum, so runs share the folder
// without a lock, and a damaged file is only a miss.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_CACHE_CACHE_H
#define MEMSHIFT_FRONTEND_CACHE_CACHE_H

#include "Frontend/Cache/FileCache.h"
#include "llvm/ADT/ArrayRef.h"
#include <optional>

namespace memshift {

/// Thread-safe. A folder that cannot be read or written only costs time.
class Cache {
public:
  /// What a result depends on, other than files.
  class Key {
  public:
    Key &add(llvm::StringRef Part);
    /// Like add, but a path in the working folder counts from there.
    Key &addMovable(llvm::StringRef Part);

  private:
    friend Cache;
    Key(llvm::StringRef Kind, llvm::StringRef Root) : Kind(Kind), Root(Root) {}
    std::string name() const;

    llvm::StringRef Kind;
    llvm::StringRef Root;
    std::string Text;
  };

  struct Hit {
    /// Aligned to 16 bytes, and held by File.
    llvm::StringRef Payload;
    std::vector<Record> Records;
    std::unique_ptr<llvm::MemoryBuffer> File;
  };

  /// With no Folder, nothing is kept.
  explicit Cache(llvm::StringRef Folder);

  bool isOn() const { return !Folder.empty(); }
  /// The working folder.
  llvm::StringRef root() const { return Root; }

  /// The key starts out with this build of the program.
  Key key(llvm::StringLiteral Kind) const;
  /// What was stored under Name, if it is intact and Files are as they were.
  std::optional<Hit> find(const Key &Name, FileCache &Files) const;
  void store(const Key &Name, const Dependencies &Seen, FileCache &Files,
             llvm::StringRef Payload);

private:
  std::string pathOf(const llvm::Twine &Name) const;
  std::optional<Hit> read(const llvm::Twine &Name) const;
  void write(const llvm::Twine &Name, llvm::StringRef Payload) const;

  std::string Folder;
  std::string Root;
  std::string Build;
  std::once_flag Prepared;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_CACHE_CACHE_H
