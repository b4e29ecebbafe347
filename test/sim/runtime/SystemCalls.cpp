//===- SystemCalls.cpp - Input and output on managed memory ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A system call given a protected page fails instead of faulting, so these
/// stand in front of libc and fetch managed pages first. libc's own headers
/// stay out, since they may define the same functions inline.
///
//===----------------------------------------------------------------------===//

#include <cstddef>
#include <dlfcn.h>

namespace memshift::sim {
void touchFromHost(const void *Pointer, std::size_t Bytes);

namespace {
struct IoVector {
  void *Begin;
  std::size_t Bytes;
};
} // namespace

static void touchFromHost(const IoVector *Vectors, int Count) {
  for (int I = 0; I < Count; ++I)
    touchFromHost(Vectors[I].Begin, Vectors[I].Bytes);
}

// Weak, so that a program may have a function of the same name.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE(Name, Parameters, Arguments, Touched)                        \
  extern "C" [[gnu::weak]] long interposed##Name Parameters __asm__(#Name);    \
  long interposed##Name Parameters {                                           \
    touchFromHost Touched;                                                     \
    static auto *Real =                                                        \
        reinterpret_cast<long(*) Parameters>(dlsym(RTLD_NEXT, #Name));         \
    return Real Arguments;                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Arguments after the size are integers or pointers, and are passed on unread.
#define DESCRIPTOR_CALL(Name)                                                  \
  INTERPOSE(Name,                                                              \
            (int File, void *Data, std::size_t Bytes, long A, long B, long C), \
            (File, Data, Bytes, A, B, C), (Data, Bytes))
#define VECTOR_CALL(Name)                                                      \
  INTERPOSE(Name, (int File, const void *Vectors, int Count, long Offset),     \
            (File, Vectors, Count, Offset),                                    \
            (static_cast<const IoVector *>(Vectors), Count))
#define STREAM_CALL(Name)                                                      \
  INTERPOSE(Name,                                                              \
            (void *Data, std::size_t Size, std::size_t Count, void *File),     \
            (Data, Size, Count, File), (Data, Size * Count))

DESCRIPTOR_CALL(read)
DESCRIPTOR_CALL(write)
DESCRIPTOR_CALL(pread)
DESCRIPTOR_CALL(pwrite)
DESCRIPTOR_CALL(pread64)
DESCRIPTOR_CALL(pwrite64)
DESCRIPTOR_CALL(recv)
DESCRIPTOR_CALL(send)
VECTOR_CALL(readv)
VECTOR_CALL(writev)
VECTOR_CALL(preadv)
VECTOR_CALL(pwritev)
STREAM_CALL(fread)
STREAM_CALL(fwrite)
STREAM_CALL(fread_unlocked)
STREAM_CALL(fwrite_unlocked)

} // namespace memshift::sim
