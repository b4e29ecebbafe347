//===- Launch.h - Readying a buffer for a kernel ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_LAUNCH_H
#define MEMSHIFT_DETAIL_LAUNCH_H

#include "Needs.h"
#include "Reach.h"
#include "Shortcuts.h"

namespace memshift {
namespace detail {

/// Lets threads launch kernels that write tracked buffers on one device at a
/// time. Otherwise a thread could take a buffer to its device after another has
/// got the address but before it has launched, and that kernel's writes would
/// be lost. A lock for each buffer would deadlock on arguments in two orders.
struct WriterGate {
  static void enter(int Device) {
    if (knownDeviceCount() == 1 || threadState().GateDepth++ != 0)
      return;
    ProcessState &Process = processState();
    const Lock Guard(&Process.GateMutex);
    while (Process.GateThreads != 0 && Process.GateDevice != Device)
      os::waitFor(&Process.GateEmptied, &Process.GateMutex);
    Process.GateDevice = Device;
    ++Process.GateThreads;
  }

  static void leave() {
    if (knownDeviceCount() == 1 || --threadState().GateDepth != 0)
      return;
    ProcessState &Process = processState();
    const Lock Guard(&Process.GateMutex);
    if (--Process.GateThreads == 0)
      os::wakeAll(&Process.GateEmptied);
  }
};

inline int requireCurrentDevice() {
  int Device = 0;
  require(currentDevice(Device), "find the current device");
  return Device;
}

inline DeviceCopy &requireCopy(Buffer &Owner, int Device) {
  DeviceCopy *Found = nullptr;
  require(Owner.copyOn(Device, Found), "allocate a buffer's device copy");
  return *Found;
}

inline void *deviceAddress(const volatile void *Pointer) {
  return parcelFor(addressOf(Pointer)) ? deviceAddressOf(Pointer)
                                       : const_cast<void *>(Pointer);
}

/// When the work that takes an argument is queued.
struct Order {
  Stream Queue;
  /// After the end of the full expression, where an event would come too soon.
  bool IsAhead;
};

/// One argument of a launch. As a default argument it lives until the end of
/// the full expression, so its destructor runs after the launch.
class LaunchUse {
public:
  /// Most uses take a shortcut, and never need First or Others.
  LaunchUse() {} // NOLINT(modernize-use-equals-default)
  LaunchUse(const LaunchUse &) = delete;
  LaunchUse &operator=(const LaunchUse &) = delete;
  ~LaunchUse() {
    if (HasAskedForCapture)
      threadState().Resident.Uncaptured = nullptr;
    if (IsOpen)
      finish();
    else if (Skipped.Serial != 0 && Skipped.Epoch != shortcutEpoch())
      makeUpForShortcut();
  }

  /// Returns the device address.
  void *prepare(const volatile void *Pointer, Stream Target, Work Purpose) {
    ShortcutSet &Known = threadState().Resident;
    const uintptr_t Address = addressOf(Pointer);
    const Shortcut *Found = findShortcut(Known, Address);
    Queue = canonicalStream(Target);
    const bool IsLegacy = Queue == legacyStream();
    if (!Found || (IsLegacy ? Found->OnLegacy : Found->OnAny) < Purpose ||
        (!IsLegacy && isCaptured(Known)))
      return prepare(flatNeed(Pointer, Purpose), Order{Target, false});
    Skipped = SkippedUse{Address, Found->Serial, Known.Epoch, Purpose};
    return reinterpret_cast<void *>(Address + Found->Distance);
  }

  /// Returns the device address. All needs of one use have the same order.
  __attribute__((noinline)) void *prepare(const Need &Wanted, Order When) {
    Parcel *Root = parcelFor(Wanted.Address);
    if (!Root)
      return reinterpret_cast<void *>(Wanted.Address);
    Queue = canonicalStream(When.Queue);
    IsAhead = When.IsAhead;
    Device = requireCurrentDevice();
    Buffer &Owner = bufferOf(*Root);
    char *const Result =
        requireCopy(Owner, Device).Memory + (Wanted.Address - Owner.start());

    const Capture Open = captureOf(Queue);
    if (Open.Recorded) {
      recordCaptured(Open, KeptNeed{Wanted, Root->Serial, Device, 0});
      return Result;
    }
    const RelaxedCapture Relaxed;
    if (Wanted.Kind == Work::Writing && !IsInGate) {
      WriterGate::enter(Device);
      IsInGate = true;
    }
    OpenUse Added = {&Owner, Root,        nullptr,         nullptr,
                     0,      Wanted.Kind, Wanted.relinks()};
    if (!Wanted.isDeep() || !isHolder(*Root, Wanted)) {
      open(Added);
      return Result;
    }
    Reach &Reached = reachOf(*Root);
    for (Share &Each : Reached.Shares) {
      Added.Owner = Each.Owner;
      Added.Shared = &Each;
      // The last use to be closed lets go of it.
      Added.Reached = &Each == &Reached.Shares.last() ? &Reached : nullptr;
      open(Added);
    }
    return Result;
  }

private:
  /// The use of one buffer.
  struct OpenUse {
    Buffer *Owner;
    /// What is used, unless Shared is set. It lives as long as Owner.
    const Parcel *Only;
    Share *Shared;
    Reach *Reached;
    uint64_t MapVersion;
    Work Kind;
    bool Relinks;

    RangeList parts() const {
      return Shared ? RangeList(Shared->Parts) : RangeList(Only->Extent);
    }
  };

  /// A use that took a shortcut.
  struct SkippedUse {
    uintptr_t Address;
    uint64_t Serial;
    uint64_t Epoch;
    Work Kind;
  };

  /// Asks once for all the arguments of a launch.
  bool isCaptured(ShortcutSet &Known) {
    if (Queue == unknownStream() || Queue == Known.Uncaptured)
      return false;
    if (captureOf(Queue).Recorded)
      return true;
    Known.Uncaptured = Queue;
    HasAskedForCapture = true;
    return false;
  }

  /// Something has touched a buffer since, such as another argument.
  __attribute__((noinline)) void makeUpForShortcut() {
    Parcel *Passed = lookUp(Skipped.Address).Found;
    if (!Passed || Passed->Serial != Skipped.Serial)
      return;
    Buffer &Owner = bufferOf(*Passed);
    const BufferLock Guard(&Owner, BufferLock::ForLaunch);
    DeviceCopy *Used = Owner.findCopy(Device);
    if (!Used)
      return;
    // As the shortcut had it.
    Used->noteUse(Queue == legacyStream() ? Queue : unknownStream(),
                  Skipped.Kind);
    if (Skipped.Kind == Work::Writing)
      Owner.claimFor(Device, Passed->Extent);
    Owner.Misses = 0;
    rememberShortcut(*Passed, *Used);
  }

  static bool isHolder(Parcel &Root, const Need &Wanted) {
    const BufferLock Guard(&bufferOf(Root), BufferLock::ForLaunch);
    learnView(Root, Wanted.Address, Wanted.Shape);
    return Root.Views != nullptr;
  }

  void open(OpenUse Added) {
    Buffer &Owner = *Added.Owner;
    retain(Owner);
    {
      const BufferLock Guard(&Owner, BufferLock::ForLaunch);
      // A pointer that the kernel never follows may lead to what another thread
      // has just freed.
      if (!Owner.IsDestroyed)
        bringToDevice(Added);
    }
    if (IsOpen)
      return Others.append(Added);
    First = Added;
    Others = Array<OpenUse>();
    IsOpen = true;
  }

  void bringToDevice(OpenUse &Added) const {
    Buffer &Owner = *Added.Owner;
    DeviceCopy &Used = requireCopy(Owner, Device);
    Share *Shared = Added.Shared;
    const char *const Action = "bring a buffer to the device";
    if (Shared && Shared->ReadyFor >= Added.Kind && Shared->ReadyOn == Device &&
        Shared->ReadyVersion == Owner.Map.version()) {
      require(Used.followRefresh(Queue), Action);
    } else {
      require(Owner.prepareDevice(Used, Added.parts(), Queue), Action);
      if (Added.Kind == Work::Writing)
        Owner.claimFor(Device, Added.parts());
      if (Shared) {
        Shared->ReadyVersion = Owner.Map.version();
        Shared->ReadyFor = Added.Kind;
        Shared->ReadyOn = Device;
      }
    }
    if (Added.Kind == Work::Writing)
      Owner.noteWritingThread();
    // A later argument's walk may download it.
    if (Added.Relinks)
      Used.distrustWaits();
    Added.MapVersion = Owner.Map.version();
    Owner.Misses = 0;
    Used.openUse(Added.Kind);
  }

  void close(const OpenUse &Ended) const {
    Buffer &Owner = *Ended.Owner;
    {
      const BufferLock Guard(&Owner, BufferLock::ForLaunch);
      // The same expression may have freed the buffer.
      if (DeviceCopy *Used = Owner.findCopy(Device)) {
        Used->closeUse(Ended.Kind);
        // A variable is no argument, so its launch is the next statement.
        const bool IsLate =
            (IsAhead || Owner.Symbol) && Queue != legacyStream();
        if (IsLate || !Used->noteUse(Queue, Ended.Kind))
          Used->noteUse(unknownStream(), Ended.Kind);
        // Another argument may have read the buffer on the host.
        if (Ended.Kind == Work::Writing &&
            Ended.MapVersion != Owner.Map.version())
          Owner.claimFor(Device, Ended.parts());
        if (Ended.Relinks)
          Owner.noteRelinking(Ended.parts());
        if (!Ended.Shared && Ended.Only->Serial != 0)
          rememberShortcut(*Ended.Only, *Used);
      }
    }
    letGo(Owner);
    if (Ended.Reached)
      letGo(*Ended.Reached);
  }

  __attribute__((noinline)) void finish() {
    close(First);
    for (const OpenUse &Each : Others)
      close(Each);
    Others.dispose();
    if (IsInGate)
      WriterGate::leave();
  }

  OpenUse First;
  Array<OpenUse> Others;
  SkippedUse Skipped = {};
  Stream Queue = nullptr;
  int Device = 0;
  bool IsOpen = false;
  bool IsAhead = false;
  bool IsInGate = false;
  bool HasAskedForCapture = false;
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_LAUNCH_H
