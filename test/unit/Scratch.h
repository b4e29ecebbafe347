//===- Scratch.h - A folder for one test ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TEST_UNIT_SCRATCH_H
#define MEMSHIFT_TEST_UNIT_SCRATCH_H

#include "Support/Paths.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <gtest/gtest.h>
#include <set>
#include <string>

namespace memshift {

/// A test with an empty folder of its own.
class ScratchTest : public testing::Test {
protected:
  void SetUp() override {
    llvm::SmallString<128> Made;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("memshift-test", Made));
    Root = realPath(Made);
  }

  void TearDown() override {
    EXPECT_FALSE(llvm::sys::fs::remove_directories(Root));
  }

  std::string path(llvm::StringRef Name) const { return joinPath(Root, Name); }

  std::string write(llvm::StringRef Name, llvm::StringRef Text) const {
    std::string Path = path(Name);
    std::error_code Problem =
        llvm::sys::fs::create_directories(llvm::sys::path::parent_path(Path));
    llvm::raw_fd_ostream(Path, Problem) << Text;
    EXPECT_FALSE(Problem) << Path;
    return Path;
  }

  std::string read(llvm::StringRef Name) const {
    auto Buffer = llvm::MemoryBuffer::getFile(path(Name));
    return Buffer ? (*Buffer)->getBuffer().str() : "<missing>";
  }

  std::string link(llvm::StringRef Name, llvm::StringRef Target) const {
    EXPECT_FALSE(llvm::sys::fs::create_link(Target, path(Name)));
    return path(Name);
  }

  /// All files and folders, hidden ones too.
  std::set<std::string> listing() const {
    std::set<std::string> Names;
    std::error_code Problem;
    for (llvm::sys::fs::recursive_directory_iterator It(Root, Problem), End;
         It != End; It.increment(Problem))
      Names.insert(relativePath(It->path(), Root));
    return Names;
  }

  std::string Root;
};

/// Passes if Err is a failure whose message holds Part.
inline testing::AssertionResult failsWith(llvm::Error Err,
                                          llvm::StringRef Part) {
  std::string Message = llvm::toString(std::move(Err));
  if (llvm::StringRef(Message).contains(Part))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the error is '" << Message << "'";
}

} // namespace memshift

#endif // MEMSHIFT_TEST_UNIT_SCRATCH_H
