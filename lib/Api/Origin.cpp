//===- Origin.cpp - What an undescribed library call may do ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Origin.h"
#include "Api/Api.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift::api {

bool isHostOnlyHeader(StringRef Path) {
  static constexpr StringLiteral Folders[] = {"bits", "sys", "arpa", "netinet"};
  static constexpr StringLiteral Stems[] = {
      "alloca",  "assert",  "complex",   "ctype",   "cxxabi",   "dirent",
      "dlfcn",   "err",     "errno",     "error",   "execinfo", "fcntl",
      "fenv",    "getopt",  "glob",      "iconv",   "inttypes", "libgen",
      "libintl", "locale",  "malloc",    "math",    "netdb",    "omp",
      "pthread", "pwd",     "regex",     "sched",   "search",   "semaphore",
      "setjmp",  "signal",  "stdio",     "stdlib",  "string",   "strings",
      "syslog",  "termios", "threads",   "time",    "unistd",   "wchar",
      "wctype",  "new",     "exception", "typeinfo"};
  return is_contained(Stems, sys::path::stem(Path)) ||
         is_contained(Folders,
                      sys::path::filename(sys::path::parent_path(Path)));
}

static bool containsAny(StringRef Name, ArrayRef<StringRef> Words) {
  return any_of(Words, [&](StringRef Word) { return Name.contains(Word); });
}

static bool startsWithAny(StringRef Name, ArrayRef<StringRef> Prefixes) {
  return any_of(Prefixes, [&](StringRef P) { return Name.starts_with(P); });
}

/// "cudaMalloc", "cuInit" and "hipFree", but not "curl_easy_init".
static bool isRuntimeOrDriver(StringRef Name) {
  return (Name.consume_front("cuda") || Name.consume_front("cu") ||
          Name.consume_front("hip")) &&
         !Name.empty() && isUpper(Name.front());
}

Event effectsOf(StringRef Name) {
  if (startsWithAny(Name, {"MPI_", "nvtx", "roctx", "memshift",
                           "cuda::std::", "cooperative_groups::"}))
    return {};
  if (Name.starts_with("thrust::"))
    return {.MayWait = true, .MayQueue = true};
  if (startsWithAny(Name, {"cub::", "hipcub::", "roc", "nccl"}))
    return {.MayQueue = true};
  const bool ChangesContext =
      containsAny(Name, {"Ctx", "StreamCreate", "SetDevice", "SetGLDevice",
                         "SetValidDevices"}) &&
      !containsAny(Name, {"Get", "Flags", "Synchronize"});
  if ((!isRuntimeOrDriver(Name) && libraryOf(Name).empty()) || ChangesContext)
    return {.MayWait = true, .MayQueue = true, .IsOpaque = true};
  const bool Copies = containsAny(Name, {"etVector", "etMatrix"});
  return {.MayWait = Copies || containsAny(Name, {"Synchronize", "Memcpy"}),
          .MayQueue =
              Copies || !containsAny(Name, {"Get", "Create", "Destroy",
                                            "SetFlags", "SetCache", "SetLimit",
                                            "Profiler", "Register"})};
}

} // namespace memshift::api
