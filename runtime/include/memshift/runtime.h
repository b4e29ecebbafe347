//===- runtime.h - What rewritten programs call -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The runtime of programs that memshift has rewritten, for C and C++, CUDA and
// HIP. C++ needs this header alone; C also links runtime/src/runtime.cpp, and
// C++ compiles faster if it does. See docs/runtime.md.
//
// What depends on the meaning of stream 0 in the including file is static.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_RUNTIME_H
#define MEMSHIFT_RUNTIME_H

#ifdef __cplusplus
// The program may include this header inside extern "C".
extern "C++" {
#endif

#include "detail/Platform.h"
#include "host.h"
#include "pointers.h"

#include "detail/SuspendMacros.h"

#ifdef MEMSHIFT_API

//===----------------------------------------------------------------------===//
// C. Each function is its C++ namesake below; launches are on any stream.
//===----------------------------------------------------------------------===//

MEMSHIFT_C_API MemshiftStatus memshiftMallocHost(void **Result, size_t Bytes);
MEMSHIFT_C_API void memshiftFreeHost(const volatile void *Pointer);
MEMSHIFT_C_API void memshiftCheckAt(MemshiftStatus Result, const char *FileName,
                                    int LineNumber);
// NOLINTNEXTLINE(readability-identifier-naming)
#define memshiftCheck(...) memshiftCheckAt((__VA_ARGS__), __FILE__, __LINE__)
MEMSHIFT_C_API MemshiftStatus memshiftCheckRoomAt(MemshiftStatus Result,
                                                  const char *FileName,
                                                  int LineNumber);
// NOLINTNEXTLINE(readability-identifier-naming)
#define memshiftCheckRoom(...)                                                 \
  memshiftCheckRoomAt((__VA_ARGS__), __FILE__, __LINE__)

MEMSHIFT_C_API MemshiftStatus memshiftMallocDevice(void **Result, size_t Bytes);
MEMSHIFT_C_API MemshiftStatus memshiftAllocate(void **Result, size_t Bytes,
                                               unsigned Flags);
MEMSHIFT_C_API MemshiftStatus memshiftAllocatePooled(void **Result,
                                                     size_t Bytes,
                                                     unsigned Flags);
MEMSHIFT_C_API MemshiftStatus memshiftRelease(void *Pointer);
MEMSHIFT_C_API MemshiftStatus memshiftDeviceReset(void);

MEMSHIFT_C_API void *memshiftIn(const volatile void *Pointer);
MEMSHIFT_C_API void *memshiftInout(const volatile void *Pointer);
MEMSHIFT_C_API void *memshiftAddress(const volatile void *Pointer);
MEMSHIFT_C_API void *memshiftHostAddress(const volatile void *Pointer);

// These only serve the replacements after them, in which stream 0 must mean
// what it does in the including file.
MEMSHIFT_C_API void memshiftExpectCaptures(void);
MEMSHIFT_C_API int memshiftIsTracked(const volatile void *Pointer);
MEMSHIFT_C_API MemshiftStatus memshiftCopyTracked(void *To, const void *From,
                                                  size_t Bytes,
                                                  MemshiftStream Queue,
                                                  int IsBlocking);
MEMSHIFT_C_API MemshiftStatus memshiftFillTracked(void *To, int Byte,
                                                  size_t Bytes,
                                                  MemshiftStream Queue,
                                                  int IsBlocking);

/// A copy of a kind that does not exist is left to the vendor, where it fails.
static __inline int memshiftServesCopy(const void *To, const void *From,
                                       MemshiftCopyKind Kind) {
#ifdef MEMSHIFT_HIP
  // The kind DeviceToDeviceNoCU, which older releases lack.
  if ((unsigned)Kind == 1024)
    Kind = MEMSHIFT_API(MemcpyDefault);
#endif
  return (unsigned)Kind <= (unsigned)MEMSHIFT_API(MemcpyDefault) &&
         (memshiftIsTracked(To) || memshiftIsTracked(From));
}

static __inline MemshiftStatus
memshiftCopy(void *To, const void *From, size_t Bytes, MemshiftCopyKind Kind) {
  if (!memshiftServesCopy(To, From, Kind))
    return MEMSHIFT_API(Memcpy)(To, From, Bytes, Kind);
  return memshiftCopyTracked(To, From, Bytes, MEMSHIFT_DEFAULT_STREAM, 1);
}

static __inline MemshiftStatus memshiftCopyAsync(void *To, const void *From,
                                                 size_t Bytes,
                                                 MemshiftCopyKind Kind,
                                                 MemshiftStream Queue) {
  if (!memshiftServesCopy(To, From, Kind))
    return MEMSHIFT_API(MemcpyAsync)(To, From, Bytes, Kind, Queue);
  return memshiftCopyTracked(To, From, Bytes,
                             Queue ? Queue : MEMSHIFT_DEFAULT_STREAM, 0);
}

static __inline MemshiftStatus memshiftFill(void *To, int Byte, size_t Bytes) {
  if (!memshiftIsTracked(To))
    return MEMSHIFT_API(Memset)(To, Byte, Bytes);
  return memshiftFillTracked(To, Byte, Bytes, MEMSHIFT_DEFAULT_STREAM, 1);
}

static __inline MemshiftStatus
memshiftFillAsync(void *To, int Byte, size_t Bytes, MemshiftStream Queue) {
  if (!memshiftIsTracked(To))
    return MEMSHIFT_API(MemsetAsync)(To, Byte, Bytes, Queue);
  return memshiftFillTracked(To, Byte, Bytes,
                             Queue ? Queue : MEMSHIFT_DEFAULT_STREAM, 0);
}

static __inline MemshiftStatus
memshiftStreamBeginCapture(MemshiftStream Queue, MemshiftCaptureMode Mode) {
  memshiftExpectCaptures();
  return MEMSHIFT_STATUS(MEMSHIFT_NATIVE(StreamBeginCapture)(Queue, Mode));
}

#ifdef __cplusplus

#include "detail/Arguments.h"

#ifndef MEMSHIFT_USES_LIBRARY
#include "detail/ArgumentUse.h"
#include "detail/CInterface.h"
#include "detail/Descriptors.h"
#include "detail/Graphs.h"
#include "detail/Services.h"
#endif

MEMSHIFT_BEGIN_NAMESPACE

/// cudaError_t or hipError_t.
using Status = MemshiftStatus;

//===----------------------------------------------------------------------===//
// Plain code, which holds both pointers and makes its own copies.
//===----------------------------------------------------------------------===//

/// Zeroed host memory, aligned to 256 bytes. *Result is null on failure.
inline Status mallocHost(void **Result, size_t Bytes) {
  return memshiftMallocHost(Result, Bytes);
}
template <class Element> Status mallocHost(Element **Result, size_t Bytes) {
  return mallocHost(detail::eraseType(Result), Bytes);
}

inline void freeHost(const volatile void *Pointer) {
  memshiftFreeHost(Pointer);
}

/// On failure, prints the caller's place and the error, and exits.
inline void check(Status Result, const char *FileName = __builtin_FILE(),
                  int LineNumber = __builtin_LINE()) {
  memshiftCheckAt(Result, FileName, LineNumber);
}

/// Returns the status of a cudaMalloc. If the device is full, prints the remedy
/// and exits.
inline Status checkRoom(Status Result, const char *FileName = __builtin_FILE(),
                        int LineNumber = __builtin_LINE()) {
  return memshiftCheckRoomAt(Result, FileName, LineNumber);
}

//===----------------------------------------------------------------------===//
// Tracked code. The program's pointer is the host copy. Any pointer into a
// buffer, or to its end, stands for it; others pass through unchanged.
//===----------------------------------------------------------------------===//

/// Replaces cudaMallocManaged. The flags have no effect. The name and the place
/// are for MEMSHIFT_CHECK and MEMSHIFT_TRACE, and the name for hostReadAll too.
inline Status allocate(void **Result, size_t Bytes, unsigned /*Flags*/ = 1,
                       const char *Name = nullptr,
                       const char *FileName = __builtin_FILE(),
                       int LineNumber = __builtin_LINE()) {
  return detail::allocateTracked(Result, Bytes, detail::MemorySource::Allocator,
                                 {Name, FileName, LineNumber});
}
template <class Element>
Status allocate(Element **Result, size_t Bytes, unsigned Flags = 1,
                const char *Name = nullptr,
                const char *FileName = __builtin_FILE(),
                int LineNumber = __builtin_LINE()) {
  return allocate(detail::eraseType(Result), Bytes, Flags, Name, FileName,
                  LineNumber);
}
template <class Element, class Letter>
Status allocate(Element **Result, size_t Bytes, const Letter *Name,
                const char *FileName = __builtin_FILE(),
                int LineNumber = __builtin_LINE()) {
  return allocate(detail::eraseType(Result), Bytes, 1, Name, FileName,
                  LineNumber);
}

/// The same, with device memory from the stream-ordered pool.
inline Status allocatePooled(void **Result, size_t Bytes,
                             unsigned /*Flags*/ = 1, const char *Name = nullptr,
                             const char *FileName = __builtin_FILE(),
                             int LineNumber = __builtin_LINE()) {
  return detail::allocateTracked(Result, Bytes, detail::MemorySource::Pool,
                                 {Name, FileName, LineNumber});
}
template <class Element>
Status allocatePooled(Element **Result, size_t Bytes, unsigned Flags = 1,
                      const char *Name = nullptr,
                      const char *FileName = __builtin_FILE(),
                      int LineNumber = __builtin_LINE()) {
  return allocatePooled(detail::eraseType(Result), Bytes, Flags, Name, FileName,
                        LineNumber);
}
template <class Element, class Letter>
Status allocatePooled(Element **Result, size_t Bytes, const Letter *Name,
                      const char *FileName = __builtin_FILE(),
                      int LineNumber = __builtin_LINE()) {
  return allocatePooled(detail::eraseType(Result), Bytes, 1, Name, FileName,
                        LineNumber);
}

/// Replaces cudaMalloc. The memory is not tracked, but buffers make room for
/// it.
inline Status mallocDevice(void **Result, size_t Bytes) {
  return memshiftMallocDevice(Result, Bytes);
}
template <class Element> Status mallocDevice(Element **Result, size_t Bytes) {
  return mallocDevice(detail::eraseType(Result), Bytes);
}

/// Returns an argument for a call that allocates. Until the end of the full
/// expression, allocate() gives managed memory, which the runtime leaves alone.
template <class Argument>
Argument stayManaged(Argument Value,
                     detail::ManagedScope && = detail::ManagedScope()) {
  return Value;
}

/// The host copy of a __device__ variable, which is a buffer like any other.
template <class Object>
Object &mirror(Object &Variable, const char *Name = nullptr,
               const char *FileName = __builtin_FILE(),
               int LineNumber = __builtin_LINE()) {
  return *static_cast<Object *>(detail::mirrorOf(
      detail::placeOf(Variable), sizeof(Object), {Name, FileName, LineNumber}));
}

/// Replaces cudaFree. It also takes a buffer's device address.
inline Status release(void *Pointer) { return memshiftRelease(Pointer); }

/// Replaces cudaDeviceReset.
inline Status deviceReset() { return memshiftDeviceReset(); }

/// Replaces cudaMemcpy.
static inline Status copy(void *To, const void *From, size_t Bytes,
                          MemshiftCopyKind Kind) {
  return memshiftCopy(To, From, Bytes, Kind);
}

/// Replaces cudaMemcpyAsync.
static inline Status copyAsync(void *To, const void *From, size_t Bytes,
                               MemshiftCopyKind Kind,
                               MemshiftStream Queue = nullptr) {
  return memshiftCopyAsync(To, From, Bytes, Kind, Queue);
}

/// Replaces cudaMemset.
static inline Status fill(void *To, int Byte, size_t Bytes) {
  return memshiftFill(To, Byte, Bytes);
}

/// Replaces cudaMemsetAsync.
static inline Status fillAsync(void *To, int Byte, size_t Bytes,
                               MemshiftStream Queue = nullptr) {
  return memshiftFillAsync(To, Byte, Bytes, Queue);
}

/// In place of a named stream, where in() or one of its kin is a statement of
/// its own and the launch is the next. The bare stream would get its event
/// before the launch. Mirrors, anyStream and the legacy stream do without it.
inline detail::Order ahead(MemshiftStream Queue) { return {Queue, true}; }

/// The device address for a kernel that only reads the buffer, which is brought
/// up to date there. The launch is in the same full expression.
template <class Element>
static inline Element *in(Element *Pointer, MemshiftStream Queue = nullptr,
                          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(Use.prepare(
      Pointer, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM, detail::Work::Reading));
}
template <class Element>
Element *in(Element *Pointer, AnyStream,
            detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(
      Use.prepare(Pointer, detail::unknownStream(), detail::Work::Reading));
}
template <class Element>
static inline Element *in(Element *Pointer, detail::Order When,
                          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(
      Use.prepare(detail::flatNeed(Pointer, detail::Work::Reading),
                  detail::StreamChoice(When).resolve(MEMSHIFT_DEFAULT_STREAM)));
}

/// The same for a kernel that may write it. All other copies become stale.
template <class Element>
static inline Element *
inout(Element *Pointer, MemshiftStream Queue = nullptr,
      detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(Use.prepare(
      Pointer, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM, detail::Work::Writing));
}
template <class Element>
Element *inout(Element *Pointer, AnyStream,
               detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(
      Use.prepare(Pointer, detail::unknownStream(), detail::Work::Writing));
}
template <class Element>
static inline Element *
inout(Element *Pointer, detail::Order When,
      detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(
      Use.prepare(detail::flatNeed(Pointer, detail::Work::Writing),
                  detail::StreamChoice(When).resolve(MEMSHIFT_DEFAULT_STREAM)));
}

/// The same two for a kernel that stays within Elements elements, from
/// Pointer[First] on. Only those move or become stale, and work on other parts
/// of the buffer is not waited for. A count below 1 stands for the whole
/// buffer.
template <class Element, class Offset, class Length>
static inline Element *in(Element *Pointer, Offset First, Length Elements,
                          detail::StreamChoice Queue = {},
                          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(Use.prepare(
      Pointer, Queue.streamFor(MEMSHIFT_DEFAULT_STREAM), detail::Work::Reading,
      detail::addressesOf(Pointer, static_cast<long long>(First),
                          static_cast<long long>(Elements))));
}
template <class Element, class Offset, class Length>
static inline Element *
inout(Element *Pointer, Offset First, Length Elements,
      detail::StreamChoice Queue = {},
      detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return static_cast<Element *>(Use.prepare(
      Pointer, Queue.streamFor(MEMSHIFT_DEFAULT_STREAM), detail::Work::Writing,
      detail::addressesOf(Pointer, static_cast<long long>(First),
                          static_cast<long long>(Elements))));
}

/// A count that holds only if the kernel's arithmetic does not wrap.
template <class Length>
constexpr long long provided(bool Holds, Length Elements) {
  return Holds ? static_cast<long long>(Elements) : 0;
}

/// The lesser of two counts, of any types.
template <class Length, class Limit>
constexpr long long least(Length Elements, Limit Most) {
  return static_cast<long long>(Elements) < static_cast<long long>(Most)
             ? static_cast<long long>(Elements)
             : static_cast<long long>(Most);
}

/// Tells a template's instantiations apart, where only some of them write.
template <class Left, class Right> constexpr bool isSame() {
  return detail::Same<Left, Right>::Holds;
}

/// The device address alone, for a kernel that never dereferences it.
template <class Element> Element *address(Element *Pointer) {
  return static_cast<Element *>(memshiftAddress(Pointer));
}

/// The host address for a buffer's device address. Others pass through.
template <class Element> Element *hostAddress(Element *Pointer) {
  return static_cast<Element *>(memshiftHostAddress(Pointer));
}

/// The array of arguments for cudaLaunchKernel, in the same full expression.
template <class... Argument>
detail::ArgumentArray<sizeof...(Argument)>
arguments(const Argument &...Values) {
  return {{detail::placeOf(Values)...}};
}

// A deep argument is a pointer, or an object of a class with MEMSHIFT_POINTERS.
// All that it leads to goes to the device. These return it translated.

/// For a kernel that only reads.
template <class Argument>
static inline detail::Passed<Argument>
deepIn(Argument &&Value, detail::StreamChoice Queue = {},
       detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return detail::passDeep(static_cast<Argument &&>(Value),
                          detail::Work::Reading, detail::Depth::Deep,
                          Queue.resolve(MEMSHIFT_DEFAULT_STREAM), Use);
}

/// For a kernel that may write, but stores no pointers.
template <class Argument>
static inline detail::Passed<Argument>
deepInout(Argument &&Value, detail::StreamChoice Queue = {},
          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return detail::passDeep(static_cast<Argument &&>(Value),
                          detail::Work::Writing, detail::Depth::Deep,
                          Queue.resolve(MEMSHIFT_DEFAULT_STREAM), Use);
}

/// The names of the buffers that the kernel of a deepInout() does not write.
template <class... Text>
detail::BufferNames<sizeof...(Text)> onlyReading(const Text *...Names) {
  return {{detail::hashOfName(Names)...}};
}
template <class Argument, size_t Slots>
static inline detail::Passed<Argument>
deepInout(Argument &&Value, detail::StreamChoice Queue,
          const detail::BufferNames<Slots> &Spared,
          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  Use.spare(Spared.Hashes);
  return deepInout(static_cast<Argument &&>(Value), Queue,
                   static_cast<detail::ArgumentUse &&>(Use));
}
template <class Argument, size_t Slots>
static inline detail::Passed<Argument>
deepInout(Argument &&Value, const detail::BufferNames<Slots> &Spared,
          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return deepInout(static_cast<Argument &&>(Value), {}, Spared,
                   static_cast<detail::ArgumentUse &&>(Use));
}

/// For a kernel that may store pointers too.
template <class Argument>
static inline detail::Passed<Argument>
deepRelink(Argument &&Value, detail::StreamChoice Queue = {},
           detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return detail::passDeep(static_cast<Argument &&>(Value),
                          detail::Work::Writing, detail::Depth::Relinking,
                          Queue.resolve(MEMSHIFT_DEFAULT_STREAM), Use);
}

/// The only buffers that the kernel of a deepIn() may write.
template <class... Element>
detail::WrittenBuffers<sizeof...(Element)> writing(Element *...Pointers) {
  return {{Pointers...}};
}
template <class Argument, size_t Slots>
static inline detail::Passed<Argument>
deepIn(Argument &&Value, detail::StreamChoice Queue,
       const detail::WrittenBuffers<Slots> &Written,
       detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return detail::passWriting(static_cast<Argument &&>(Value), Written,
                             Queue.resolve(MEMSHIFT_DEFAULT_STREAM), Use);
}
template <class Argument, size_t Slots>
static inline detail::Passed<Argument>
deepIn(Argument &&Value, const detail::WrittenBuffers<Slots> &Written,
       detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  return detail::passWriting(static_cast<Argument &&>(Value), Written,
                             {MEMSHIFT_DEFAULT_STREAM, false}, Use);
}

// A lambda that is a deep argument captures what these return, in place of each
// variable that leads to a buffer. It holds host addresses, as any object does.

/// For a variable through which the lambda only reads.
template <class Object>
detail::Captured<Object, detail::Work::Reading> &captureIn(Object &Value) {
  return detail::asCaptured<detail::Work::Reading>(Value);
}
template <class Object>
detail::Captured<Object, detail::Work::Reading> &&captureIn(Object &&Value) {
  return static_cast<detail::Captured<Object, detail::Work::Reading> &&>(
      captureIn(Value));
}

/// For one through which it may write.
template <class Object>
detail::Captured<Object, detail::Work::Writing> &captureInout(Object &Value) {
  return detail::asCaptured<detail::Work::Writing>(Value);
}
template <class Object>
detail::Captured<Object, detail::Work::Writing> &&captureInout(Object &&Value) {
  return static_cast<detail::Captured<Object, detail::Work::Writing> &&>(
      captureInout(Value));
}

/// In the lambda, its copy of the variable.
template <class Object, detail::Work Kind>
MEMSHIFT_HOST_DEVICE inline Object &
captured(detail::Captured<Object, Kind> &Capture) {
  return Capture.Held;
}
template <class Object, detail::Work Kind>
MEMSHIFT_HOST_DEVICE inline const Object &
captured(const detail::Captured<Object, Kind> &Capture) {
  return Capture.Held;
}

/// The device address, for the call that creates *Descriptor and keeps it
/// there.
template <class Element, class Opaque>
Element *kept(Element *Pointer, Opaque **Descriptor,
              detail::Keeping &&Use = detail::Keeping()) {
  return static_cast<Element *>(Use.keepInNew(Pointer, Descriptor));
}

/// The same for a descriptor that exists.
template <class Element, class Opaque>
Element *kept(Element *Pointer, Opaque *Descriptor) {
  return static_cast<Element *>(
      detail::Keeping().keepIn(Pointer, detail::addressOf(Descriptor)));
}

/// As in() for each buffer that Descriptor keeps. Returns Descriptor.
template <class Handle>
static inline Handle inKept(Handle Descriptor,
                            detail::StreamChoice Queue = anyStream,
                            detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  detail::prepareKept(detail::addressOf(Descriptor), detail::Work::Reading,
                      Queue.resolve(MEMSHIFT_DEFAULT_STREAM), Use);
  return Descriptor;
}

/// The same as inout().
template <class Handle>
static inline Handle
inoutKept(Handle Descriptor, detail::StreamChoice Queue = anyStream,
          detail::ArgumentUse &&Use = detail::ArgumentUse()) {
  detail::prepareKept(detail::addressOf(Descriptor), detail::Work::Writing,
                      Queue.resolve(MEMSHIFT_DEFAULT_STREAM), Use);
  return Descriptor;
}

/// Replaces cudaStreamBeginCapture.
static inline Status streamBeginCapture(MemshiftStream Queue,
                                        MemshiftCaptureMode Mode) {
  return memshiftStreamBeginCapture(Queue, Mode);
}

/// Replaces cudaGraphInstantiateWithFlags.
inline Status graphInstantiateWithFlags(detail::GraphExec *Result,
                                        detail::Graph Source,
                                        unsigned long long Flags = 0) {
  return detail::inheritNeeds(
      MEMSHIFT_STATUS(
          MEMSHIFT_NATIVE(GraphInstantiateWithFlags)(Result, Source, Flags)),
      Result, Source);
}

/// Replaces cudaGraphInstantiate.
inline Status graphInstantiate(detail::GraphExec *Result, detail::Graph Source,
                               unsigned long long Flags = 0) {
  return graphInstantiateWithFlags(Result, Source, Flags);
}
inline Status graphInstantiate(detail::GraphExec *Result, detail::Graph Source,
                               MEMSHIFT_API(GraphNode_t) * FailedNode,
                               char *Log, size_t LogBytes) {
  return detail::inheritNeeds(
      detail::instantiateWithLog(Result, Source, FailedNode, Log, LogBytes),
      Result, Source);
}

/// Replaces cudaGraphLaunch.
static inline Status graphLaunch(detail::GraphExec Launched,
                                 MemshiftStream Queue) {
  return detail::launchGraph(
      Launched, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM,
      [](detail::GraphExec Executable, MemshiftStream Target) {
        return MEMSHIFT_STATUS(
            MEMSHIFT_NATIVE(GraphLaunch)(Executable, Target));
      });
}

MEMSHIFT_END_NAMESPACE

#endif // __cplusplus
#endif // MEMSHIFT_API

#ifdef __cplusplus
} // extern "C++"
#endif

#include "detail/RestoreMacros.h"

#endif // MEMSHIFT_RUNTIME_H
