//===- CacheFuzzer.cpp - The cache's entries and the facts in them --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Cache/Cache.h"
#include "Fuzzing.h"
#include "Model/Serialize.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace memshift;

namespace {

/// A cache with one entry, whose file can be replaced.
class Subject {
public:
  Subject() {
    Kept.store(Name, {}, Files, "stored");
    std::error_code Problem;
    for (sys::fs::directory_iterator File(Folder, Problem), End; File != End;
         File.increment(Problem))
      if (StringRef(File->path()).contains("llvmcache-facts-"))
        Entry = File->path();
    if (!Kept.find(Name, Files))
      std::abort();
  }
  ~Subject() { std::ignore = sys::fs::remove_directories(Folder); }

  bool accepts(const Twine &Bytes) {
    std::error_code Problem;
    raw_fd_ostream(Entry, Problem) << Bytes;
    return Kept.find(Name, Files).has_value();
  }

  /// With the right digest and name, the bytes reach the rest of the reader.
  std::string sealed(StringRef Bytes) const {
    const std::string Body =
        sys::path::filename(Entry).split('-').second.str() + '\0' + Bytes.str();
    return "memshift cache1\n" + digestOf(Body) + Body;
  }

private:
  static std::string makeFolder() {
    SmallString<128> Made;
    if (sys::fs::createUniqueDirectory("memshift-fuzz", Made))
      std::abort();
    return Made.str().str();
  }

  const std::string Folder = makeFolder();
  Cache Kept{Folder};
  const Cache::Key Name = Kept.key("facts");
  FileCache Files;
  std::string Entry;
};

} // namespace

void memshift::fuzz(StringRef Input) {
  static Subject Cached;
  static const bool SealHolds = Cached.accepts(Cached.sealed({"\0\0", 2}));
  if (!SealHolds || Cached.accepts(Input))
    std::abort();
  Cached.accepts(Cached.sealed(Input));

  // What can be read can be stored and read again.
  if (const std::optional<Program> Facts = deserialize(Input, "/project"))
    if (!deserialize(serialize(*Facts, "/project"), "/project"))
      std::abort();
}
