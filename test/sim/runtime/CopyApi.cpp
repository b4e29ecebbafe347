//===- CopyApi.cpp - Copies and fills, and when they wait -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Memory.h"
#include "Streams.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace memshift::sim {

using std::size_t;

namespace {
enum CopyKind : char {
  HostToHost,
  HostToDevice,
  DeviceToHost,
  DeviceToDevice,
  Inferred
};

enum Timing : bool { Blocking, Async };

/// One end of a copy.
struct Rows {
  const char *Begin;
  size_t Pitch;
  size_t SlicePitch;

  Rows(const void *Begin, size_t Pitch = 0, size_t SlicePitch = 0)
      : Begin(static_cast<const char *>(Begin)), Pitch(Pitch),
        SlicePitch(SlicePitch) {}

  size_t offset(size_t Row, size_t Slice) const {
    return Row * Pitch + Slice * SlicePitch;
  }
  size_t span(Extent Size) const {
    return offset(Size.Rows - 1, Size.Slices - 1) + Size.Width;
  }
};

struct Copy {
  Rows To;
  Rows From;
  Extent Size;
  int Kind;

  size_t bytes() const { return Size.Width * Size.Rows * Size.Slices; }
};

struct Position {
  size_t Byte, Row, Slice;
};

struct Copy3DParameters {
  void *SourceArray;
  Position SourcePosition;
  PitchedPointer Source;
  void *TargetArray;
  Position TargetPosition;
  PitchedPointer Target;
  Extent Size;
  int Kind;
};

struct Download {
  const char *Begin;
  const char *End;
  TaskRef Task;
};
} // namespace

static bool isOnDevice(MemoryType Type) {
  return Type == MemoryType::Device || Type == MemoryType::Managed;
}

static Status checkRange(Rows Side, Extent Size) {
  if (!Side.Begin)
    return InvalidValue;
  const Region *R = findRegion(Side.Begin);
  if (R ? R->covers(Side.Begin, Side.span(Size))
        : !isReservedAddress(Side.Begin))
    return Success;
  // Many programs ignore the status, and would only print a wrong result.
  std::fprintf(stderr,
               "memshift-sim: warning: %s fails: %zu bytes at %p are not "
               "inside one allocation\n",
               Call::current().Name, Side.span(Size),
               static_cast<const void *>(Side.Begin));
  return InvalidValue;
}

static void checkSide(const void *Pointer, bool ClaimedOnDevice,
                      const char *Role) {
  const Region *R = findRegion(Pointer);
  bool IsHost = !R || (R->Kind == RegionKind::Registered && !R->Mapped);
  if (ClaimedOnDevice ? IsHost : R && R->Kind == RegionKind::Device)
    fatal("the kind given to %s contradicts its %s, which is %s memory",
          Call::current().Name, Role, IsHost ? "host" : "device");
}

/// Rows that only interleave, as in a copy of one column to another, do not.
static bool overlaps(const Copy &C) {
  if (C.To.Begin >= C.From.Begin + C.From.span(C.Size) ||
      C.From.Begin >= C.To.Begin + C.To.span(C.Size))
    return false;
  auto StartOf = [&](Rows Side, size_t Row) {
    return Side.Begin + Side.offset(Row % C.Size.Rows, Row / C.Size.Rows);
  };
  const size_t Count = C.Size.Rows * C.Size.Slices;
  for (size_t To = 0, From = 0; To < Count && From < Count;) {
    if (StartOf(C.To, To) + C.Size.Width <= StartOf(C.From, From))
      ++To;
    else if (StartOf(C.From, From) + C.Size.Width <= StartOf(C.To, To))
      ++From;
    else
      return true;
  }
  return false;
}

static Status check(const Copy &C) {
  if (C.Kind < HostToHost || C.Kind > Inferred)
    return InvalidMemcpyDirection;
  for (Rows Side : {C.To, C.From})
    if (Status Error = checkRange(Side, C.Size))
      return Error;
  if (overlaps(C))
    fatal("the source and the target of %s overlap", Call::current().Name);
  if (C.Kind != Inferred) {
    checkSide(C.To.Begin, C.Kind == HostToDevice || C.Kind == DeviceToDevice,
              "target");
    checkSide(C.From.Begin, C.Kind >= DeviceToHost, "source");
  }
  return Success;
}

static void transfer(const Copy &C, int Device) {
  char *To = backingForCopy(C.To.Begin, C.To.span(C.Size), Device);
  char *From = backingForCopy(C.From.Begin, C.From.span(C.Size), Device);
  for (size_t Slice = 0; Slice < C.Size.Slices; ++Slice)
    for (size_t Row = 0; Row < C.Size.Rows; ++Row)
      std::memmove(To + C.To.offset(Row, Slice),
                   From + C.From.offset(Row, Slice), C.Size.Width);
}

static void count(const Copy &C) {
  const PointerInfo To = describePointer(C.To.Begin);
  const PointerInfo From = describePointer(C.From.Begin);
  if (To.Type == MemoryType::Device && From.Type == MemoryType::Device &&
      To.Device != From.Device)
    counters().BytesBetweenDevices += C.bytes();
  if (isOnDevice(To.Type) == isOnDevice(From.Type))
    return;
  ++counters().Copies;
  counters().BytesCopied += C.bytes();
}

/// A copy in a graph reads and counts at every launch.
static Work graphCopy(const Copy &C) {
  return {[C, Device = currentDevice()] {
    count(C);
    transfer(C, Device);
  }};
}

static std::vector<Download> &pageableDownloads() {
  static auto &Downloads = *new std::vector<Download>;
  std::erase_if(Downloads, [](const Download &D) { return D.Task->Done; });
  return Downloads;
}

/// Takes a pageable source now, and leaves the transfer for later.
static Work stage(Copy C, int Device) {
  // Stream order holds even though the source is read early.
  for (const Download &D : pageableDownloads())
    if (D.Begin < C.From.Begin + C.From.span(C.Size) && C.From.Begin < D.End)
      complete(D.Task);
  std::shared_ptr<char> Buffer(new char[C.bytes()],
                               [](const char *Bytes) { delete[] Bytes; });
  Rows Staged(Buffer.get(), C.Size.Width, C.Size.Width * C.Size.Rows);
  transfer({Staged, C.From, C.Size, HostToHost}, Device);
  C.From = Staged;
  return {[C, Device, Buffer] { transfer(C, Device); }};
}

static bool waitsForCompletion(MemoryType To, MemoryType From, int Kind,
                               Timing When) {
  // Pageable memory that kernels can use may stand where device memory stood.
  bool MayStandIn =
      settings().PageableAccess && Kind == Inferred &&
      (To == MemoryType::Pageable || From == MemoryType::Pageable);
  if (!isOnDevice(To) && !isOnDevice(From) && !MayStandIn)
    return true;
  if (When == Async)
    return false;
  if (!isOnDevice(To) || From == MemoryType::Host)
    return true;
  return (To == MemoryType::Managed || From == MemoryType::Managed) &&
         Kind != DeviceToDevice &&
         (settings().ManagedWaits || Call::current().isHip());
}

static Status copy(const Copy &C, Timing When, void *Handle = nullptr) {
  Stream &S = getStream(Handle);
  if (!C.bytes())
    return Success;
  if (Status Error = check(C))
    return Error;
  if (Status Error = checkUsable(S))
    return Error;
  if (S.Capturing)
    return When == Async ? submit(S, graphCopy(C)) : synchronize(S);

  count(C);
  MemoryType To = describePointer(C.To.Begin).Type;
  MemoryType From = describePointer(C.From.Begin).Type;
  int Device = currentDevice();
  bool Waits = waitsForCompletion(To, From, C.Kind, When);
  if (!Waits && From == MemoryType::Pageable) {
    // An earlier kernel may write a source that is system memory.
    if (When == Blocking || settings().PageableAccess)
      synchronize(S);
    return submit(S, stage(C, Device));
  }
  submit(S, {[C, Device] { transfer(C, Device); }});
  if (Waits)
    complete(S.Last);
  else if (To == MemoryType::Pageable)
    pageableDownloads().push_back(
        {C.To.Begin, C.To.Begin + C.To.span(C.Size), S.Last});
  return Success;
}

SIM_STREAM_API(Memcpy, (void *To, const void *From, size_t Bytes, int Kind),
               (To, From, Bytes, Kind)) {
  return copy({To, From, {Bytes, 1, 1}, Kind}, Blocking);
}

SIM_STREAM_API(MemcpyAsync,
               (void *To, const void *From, size_t Bytes, int Kind,
                void *Handle),
               (To, From, Bytes, Kind, Handle)) {
  return copy({To, From, {Bytes, 1, 1}, Kind}, Async, Handle);
}

static Status copyAndWait(void *To, const void *From, size_t Bytes, int Kind,
                          void *Handle) {
  Status Error = doMemcpyAsync(To, From, Bytes, Kind, Handle);
  return Error ? Error : synchronize(getStream(Handle));
}
SIM_ENTRY(hipMemcpyWithStream, "hipMemcpyWithStream", Legacy, copyAndWait,
          (void *To, const void *From, size_t Bytes, int Kind, void *Handle),
          (To, From, Bytes, Kind, Handle))

#define HIP_DIRECTED_COPY(Name, Kind)                                          \
  SIM_ENTRY(Name, #Name, Legacy, doMemcpy,                                     \
            (void *To, const void *From, size_t Bytes),                        \
            (To, From, Bytes, Kind))                                           \
  SIM_ENTRY(Name##Async, #Name "Async", Legacy, doMemcpyAsync,                 \
            (void *To, const void *From, size_t Bytes, void *Handle),          \
            (To, From, Bytes, Kind, Handle))
HIP_DIRECTED_COPY(hipMemcpyHtoD, HostToDevice)
HIP_DIRECTED_COPY(hipMemcpyDtoH, DeviceToHost)
HIP_DIRECTED_COPY(hipMemcpyDtoD, DeviceToDevice)

SIM_API(MemcpyPeerAsync,
        (void *To, int ToDevice, const void *From, int FromDevice, size_t Bytes,
         void *Handle),
        (To, ToDevice, From, FromDevice, Bytes, Handle)) {
  if (!isDevice(ToDevice) || !isDevice(FromDevice))
    return InvalidDevice;
  return doMemcpyAsync(To, From, Bytes, DeviceToDevice, Handle);
}

/// Ordered with the legacy streams of both devices and the current one.
SIM_API(MemcpyPeer,
        (void *To, int ToDevice, const void *From, int FromDevice,
         size_t Bytes),
        (To, ToDevice, From, FromDevice, Bytes)) {
  if (!isDevice(ToDevice) || !isDevice(FromDevice))
    return InvalidDevice;
  Stream &Own = getStream(nullptr);
  for (int Device : {ToDevice, FromDevice}) {
    submit(legacyStream(Device), {});
    submit(Own, {}, {legacyStream(Device).Last});
  }
  Status Result = doMemcpy(To, From, Bytes, DeviceToDevice);
  for (int Device : {ToDevice, FromDevice})
    submit(legacyStream(Device), {}, {Own.Last});
  return Result;
}

static Status copyRows(const Copy &C, Timing When, void *Handle = nullptr) {
  for (Rows Side : {C.To, C.From})
    if (Side.Pitch < C.Size.Width || Side.Pitch > MaxPitch)
      return InvalidPitchValue;
  return copy(C, When, Handle);
}

SIM_STREAM_API(Memcpy2D,
               (void *To, size_t ToPitch, const void *From, size_t FromPitch,
                size_t Width, size_t Height, int Kind),
               (To, ToPitch, From, FromPitch, Width, Height, Kind)) {
  return copyRows({{To, ToPitch}, {From, FromPitch}, {Width, Height, 1}, Kind},
                  Blocking);
}

SIM_STREAM_API(Memcpy2DAsync,
               (void *To, size_t ToPitch, const void *From, size_t FromPitch,
                size_t Width, size_t Height, int Kind, void *Handle),
               (To, ToPitch, From, FromPitch, Width, Height, Kind, Handle)) {
  return copyRows({{To, ToPitch}, {From, FromPitch}, {Width, Height, 1}, Kind},
                  Async, Handle);
}

static Rows rowsAt(PitchedPointer Pitched, Position At = {}) {
  Rows Result(Pitched.Pointer, Pitched.Pitch, Pitched.Pitch * Pitched.Rows);
  Result.Begin += Result.offset(At.Row, At.Slice) + At.Byte;
  return Result;
}

static Copy describe3D(const void *Parameters) {
  const auto &P = *static_cast<const Copy3DParameters *>(Parameters);
  if (P.SourceArray || P.TargetArray)
    fatal("the simulator lacks CUDA arrays; are the parameters of %s zeroed?",
          Call::current().Name);
  return {rowsAt(P.Target, P.TargetPosition),
          rowsAt(P.Source, P.SourcePosition), P.Size, P.Kind};
}

/// Whether the box stays in its rows and slices. A width above the pitch has an
/// error of its own, and a box at the top of the first slice needs no height.
static bool fits(Extent Size, PitchedPointer Pitched, Position At) {
  return (!At.Byte || At.Byte + Size.Width <= Pitched.Pitch) &&
         ((At.Slice + Size.Slices <= 1 && !At.Row) ||
          At.Row + Size.Rows <= Pitched.Rows);
}

static Status copySlices(const void *Parameters, Timing When,
                         void *Handle = nullptr) {
  Copy C = describe3D(Parameters);
  const auto &P = *static_cast<const Copy3DParameters *>(Parameters);
  if (!fits(P.Size, P.Target, P.TargetPosition) ||
      !fits(P.Size, P.Source, P.SourcePosition))
    return InvalidValue;
  return copyRows(C, When, Handle);
}

SIM_STREAM_API(Memcpy3D, (const void *Parameters), (Parameters)) {
  return copySlices(Parameters, Blocking);
}

SIM_STREAM_API(Memcpy3DAsync, (const void *Parameters, void *Handle),
               (Parameters, Handle)) {
  return copySlices(Parameters, Async, Handle);
}

static Status addCopyNode(NodePlace Place, const Copy &C) {
  Status Error = C.bytes() ? check(C) : InvalidValue;
  return Error ? Error : addNode(Place, graphCopy(C));
}

SIM_API(GraphAddMemcpyNode,
        (void *Handle, void *Owner, const void *After, size_t Count,
         const void *Parameters),
        (Handle, Owner, After, Count, Parameters)) {
  return addCopyNode({Handle, Owner, After, Count}, describe3D(Parameters));
}

SIM_API(GraphAddMemcpyNode1D,
        (void *Handle, void *Owner, const void *After, size_t Count, void *To,
         const void *From, size_t Bytes, int Kind),
        (Handle, Owner, After, Count, To, From, Bytes, Kind)) {
  return addCopyNode({Handle, Owner, After, Count},
                     {To, From, {Bytes, 1, 1}, Kind});
}

SIM_API(GetSymbolAddress, (void **Result, const void *Symbol),
        (Result, Symbol)) {
  *Result = findVariable(Symbol);
  return *Result ? Success : InvalidSymbol;
}

SIM_API(GetSymbolSize, (size_t *Result, const void *Symbol), (Result, Symbol)) {
  char *Variable = findVariable(Symbol);
  if (!Variable)
    return InvalidSymbol;
  *Result = findRegion(Variable)->Size;
  return Success;
}

static Status copySymbol(const void *Symbol, const void *Other, bool ToSymbol,
                         size_t Bytes, size_t Offset, int Kind, Timing When,
                         void *Handle = nullptr) {
  char *Variable = findVariable(Symbol);
  if (!Variable)
    return InvalidSymbol;
  if (!findRegion(Variable)->covers(Variable + Offset, Bytes))
    return InvalidValue;
  if (Kind == HostToHost || Kind == (ToSymbol ? DeviceToHost : HostToDevice))
    return InvalidMemcpyDirection;
  Copy C{Variable + Offset, Other, {Bytes, 1, 1}, Kind};
  if (!ToSymbol)
    std::swap(C.To, C.From);
  return copy(C, When, Handle);
}

SIM_STREAM_API(MemcpyToSymbol,
               (const void *Symbol, const void *From, size_t Bytes,
                size_t Offset, int Kind),
               (Symbol, From, Bytes, Offset, Kind)) {
  return copySymbol(Symbol, From, true, Bytes, Offset, Kind, Blocking);
}

SIM_STREAM_API(MemcpyToSymbolAsync,
               (const void *Symbol, const void *From, size_t Bytes,
                size_t Offset, int Kind, void *Handle),
               (Symbol, From, Bytes, Offset, Kind, Handle)) {
  return copySymbol(Symbol, From, true, Bytes, Offset, Kind, Async, Handle);
}

SIM_STREAM_API(MemcpyFromSymbol,
               (void *To, const void *Symbol, size_t Bytes, size_t Offset,
                int Kind),
               (To, Symbol, Bytes, Offset, Kind)) {
  return copySymbol(Symbol, To, false, Bytes, Offset, Kind, Blocking);
}

SIM_STREAM_API(MemcpyFromSymbolAsync,
               (void *To, const void *Symbol, size_t Bytes, size_t Offset,
                int Kind, void *Handle),
               (To, Symbol, Bytes, Offset, Kind, Handle)) {
  return copySymbol(Symbol, To, false, Bytes, Offset, Kind, Async, Handle);
}

static Status checkFill(Rows Target, Extent Size) {
  if (Size.Rows > 1 && Target.Pitch < Size.Width)
    return InvalidValue;
  if (Status Error = checkRange(Target, Size))
    return Error;
  if (!isSystemMemory(Target.Begin))
    checkSide(Target.Begin, true, "target");
  return Success;
}

static Work fillWork(Rows Target, Extent Size, unsigned Value,
                     unsigned ElementBytes = 1) {
  return {[=, Device = currentDevice()] {
    char *Begin = backingForCopy(Target.Begin, Target.span(Size), Device);
    for (size_t Slice = 0; Slice < Size.Slices; ++Slice)
      for (size_t Row = 0; Row < Size.Rows; ++Row) {
        char *Line = Begin + Target.offset(Row, Slice);
        if (ElementBytes == 1)
          std::memset(Line, static_cast<int>(Value), Size.Width);
        else
          for (size_t Byte = 0; Byte < Size.Width; Byte += ElementBytes)
            std::memcpy(Line + Byte, &Value, ElementBytes);
      }
  }};
}

static Status fill(Rows Target, Extent Size, int Value, Timing When,
                   void *Handle = nullptr) {
  Stream &S = getStream(Handle);
  if (!Size.Width || !Size.Rows || !Size.Slices)
    return Success;
  if (Status Error = checkFill(Target, Size))
    return Error;
  if (Status Error = submit(S, fillWork(Target, Size, Value)))
    return Error;
  MemoryType Type = describePointer(Target.Begin).Type;
  bool Waits = Type == MemoryType::Host ||
               ((Type == MemoryType::Managed || Type == MemoryType::Pageable) &&
                (settings().ManagedWaits || Call::current().isHip()));
  return When == Blocking && Waits ? synchronize(S) : Success;
}

Status addFillNode(NodePlace Place, void *Target, size_t Pitch, unsigned Value,
                   unsigned ElementBytes, size_t Width, size_t Rows) {
  Extent Size{Width * ElementBytes, Rows, 1};
  Status Error = checkFill({Target, Pitch}, Size);
  return Error ? Error
               : addNode(Place,
                         fillWork({Target, Pitch}, Size, Value, ElementBytes));
}

SIM_STREAM_API(Memset, (void *To, int Value, size_t Bytes),
               (To, Value, Bytes)) {
  return fill(To, {Bytes, 1, 1}, Value, Blocking);
}

SIM_STREAM_API(MemsetAsync, (void *To, int Value, size_t Bytes, void *Handle),
               (To, Value, Bytes, Handle)) {
  return fill(To, {Bytes, 1, 1}, Value, Async, Handle);
}

SIM_STREAM_API(Memset2D,
               (void *To, size_t Pitch, int Value, size_t Width, size_t Height),
               (To, Pitch, Value, Width, Height)) {
  return fill({To, Pitch}, {Width, Height, 1}, Value, Blocking);
}

SIM_STREAM_API(Memset2DAsync,
               (void *To, size_t Pitch, int Value, size_t Width, size_t Height,
                void *Handle),
               (To, Pitch, Value, Width, Height, Handle)) {
  return fill({To, Pitch}, {Width, Height, 1}, Value, Async, Handle);
}

SIM_STREAM_API(Memset3D, (PitchedPointer To, int Value, Extent Size),
               (To, Value, Size)) {
  return fill(rowsAt(To), Size, Value, Blocking);
}

SIM_STREAM_API(Memset3DAsync,
               (PitchedPointer To, int Value, Extent Size, void *Handle),
               (To, Value, Size, Handle)) {
  return fill(rowsAt(To), Size, Value, Async, Handle);
}

} // namespace memshift::sim
