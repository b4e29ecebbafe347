//===- Fuzzing.h - What the fuzzers share -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TEST_FUZZ_FUZZING_H
#define MEMSHIFT_TEST_FUZZ_FUZZING_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <cstdlib>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

namespace memshift {

/// Each fuzzer defines it.
void fuzz(llvm::StringRef Input);

/// The path of a file in memory that holds Input until the next call.
inline std::string fileHolding(llvm::StringRef Input) {
  static const int File = memfd_create("input", 0);
  if (ftruncate(File, 0) != 0 ||
      pwrite(File, Input.data(), Input.size(), 0) != std::ssize(Input))
    std::abort();
  return "/proc/self/fd/" + std::to_string(File);
}

/// Input may be refused, but not without a word.
inline void expectMessage(llvm::Error Err) {
  if (Err && llvm::toString(std::move(Err)).empty())
    std::abort();
}

} // namespace memshift

#endif // MEMSHIFT_TEST_FUZZ_FUZZING_H
