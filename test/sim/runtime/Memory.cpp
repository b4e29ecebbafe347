//===- Memory.cpp - Who may touch which bytes -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Streams.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace memshift::sim {

extern "C" {
std::array<Window, WindowCount> MemshiftSimWindows;
}

std::size_t addressSpaceLimit() {
  rlimit Limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &Limit);
  return Limit.rlim_cur;
}

/// Addresses are reused only after the whole arena has been handed out, so a
/// stale pointer finds nothing.
static std::size_t arenaBytes() {
  static const std::size_t Bytes =
      std::min(std::size_t{256} << 30, std::bit_floor(addressSpaceLimit() / 4));
  return Bytes;
}
/// How far outside an allocation a read is forgiven.
constexpr std::size_t Slack = 64 << 10;
constexpr int Garbage = 0xCD;
/// A lower address is taken for an offset from null.
constexpr std::uintptr_t NullRange = 1 << 20;

static std::uintptr_t address(const void *Pointer) {
  return reinterpret_cast<std::uintptr_t>(Pointer);
}
static std::size_t wholePages(std::size_t Bytes) {
  return (Bytes + PageSize - 1) & ~(PageSize - 1);
}
static std::size_t pageOf(const Region &R, const char *Pointer) {
  return (address(Pointer) >> PageShift) - (address(R.Begin) >> PageShift);
}

static void onFault(int Signal, siginfo_t *Info, void *Context);

/// Makes zeroed memory with two addresses: \p View, if given, and the result.
static char *mapTwice(char *&View, std::size_t Bytes, int Protection) {
  int File = memfd_create("memshift-sim", MFD_CLOEXEC);
  if (File < 0 || ftruncate(File, static_cast<off_t>(Bytes)) != 0)
    fatal("cannot create the simulated memory");
  int Flags = MAP_SHARED | MAP_NORESERVE;
  void *Front =
      mmap(View, Bytes, Protection, Flags | (View ? MAP_FIXED : 0), File, 0);
  void *Back = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, Flags, File, 0);
  if (Front == MAP_FAILED || Back == MAP_FAILED)
    fatal("cannot reserve %zu bytes of address space", 2 * Bytes);
  close(File);
  View = static_cast<char *>(Front);
  return static_cast<char *>(Back);
}

namespace {
/// What the running kernel did to a managed allocation.
struct KernelUse {
  /// The pages whose holders changed, to be protected when it ends.
  std::vector<std::size_t> Changed;
  std::size_t FaultedBytes = 0;
};

struct Memory {
  Memory() {
    ArenaBacking = mapTwice(Arena, arenaBytes(), PROT_NONE);
    struct sigaction Action = {};
    Action.sa_sigaction = onFault;
    Action.sa_flags = SA_SIGINFO | SA_NODEFER;
    sigaction(SIGSEGV, &Action, &EarlierAction);
  }

  /// Host faults happen outside the runtime's lock. This one guards changes to
  /// the set of regions, and the state of managed pages. It is recursive
  /// because `fatal` prints, and printing checks for managed memory.
  std::recursive_mutex Lock;
  std::map<const char *, Region> Regions;
  std::map<const Region *, std::vector<char>> InitialValues;
  char *Arena = nullptr;
  char *ArenaBacking = nullptr;
  std::size_t NextOffset = 0;
  std::array<std::size_t, MaxDevices> InUse{};
  std::array<std::array<bool, MaxDevices>, MaxDevices> Peers{};
  /// By the start of the allocation.
  std::map<const char *, KernelUse> Uses;
  const char *Kernel = nullptr;
  int Device = 0;
  struct sigaction EarlierAction = {};
};
} // namespace

static std::atomic<bool> HasManagedMemory;

/// Never destroyed: static destructors may call the API.
static Memory &memory() {
  static auto *Instance = new Memory;
  return *Instance;
}

bool Region::covers(const void *Pointer, std::size_t Bytes) const {
  std::size_t Offset = address(Pointer) - address(Begin);
  return Offset <= Size && Bytes <= Size - Offset;
}

bool isReservedAddress(const void *Pointer) {
  return address(Pointer) - address(memory().Arena) < arenaBytes();
}

static Region *regionAtOrBefore(const void *Pointer) {
  auto &Regions = memory().Regions;
  auto After = Regions.upper_bound(static_cast<const char *>(Pointer));
  return After == Regions.begin() ? nullptr : &std::prev(After)->second;
}

Region *findRegion(const void *Pointer) {
  Region *R = regionAtOrBefore(Pointer);
  return R && R->covers(Pointer, 1) ? R : nullptr;
}

bool overlapsRegion(const void *Pointer, std::size_t Bytes) {
  Region *R = regionAtOrBefore(static_cast<const char *>(Pointer) + Bytes - 1);
  return R && R->Begin + R->Size > Pointer;
}

/// The region that holds the address, or whose slack or padding does.
static Region *findNearbyRegion(const char *Pointer) {
  if (isReservedAddress(Pointer)) {
    Region *R = regionAtOrBefore(Pointer + Slack);
    return R && Pointer < R->Begin + wholePages(R->Size) + Slack ? R : nullptr;
  }
  Region *R = regionAtOrBefore(Pointer);
  if (!R)
    return nullptr;
  return Pointer < R->Begin + (R->Name ? wholePages(R->Size) : R->Size)
             ? R
             : nullptr;
}

bool isSystemMemory(const void *Pointer) {
  if (!settings().PageableAccess || address(Pointer) < NullRange ||
      isReservedAddress(Pointer))
    return false;
  const Region *R = findNearbyRegion(static_cast<const char *>(Pointer));
  return !R || R->Kind == RegionKind::Registered;
}

static void closeWindows(const char *Begin, std::size_t Bytes) {
  std::uintptr_t First = address(Begin) >> PageShift;
  std::size_t Count = std::min<std::size_t>(
      ((address(Begin) + Bytes - 1) >> PageShift) - First + 1, WindowCount);
  for (std::size_t I = 0; I < Count; ++I) {
    Window &Closed = MemshiftSimWindows[(First + I) % WindowCount];
    Closed.End = Closed.WriteEnd = 0;
  }
}

static Region &insert(Region New) {
  New.Pages.resize(pageOf(New, New.Begin + New.Size - 1) + 1);
  std::scoped_lock Guard(memory().Lock);
  if (New.Kind == RegionKind::Managed) {
    HasManagedMemory = true;
    ++counters().ManagedAllocations;
  }
  return memory().Regions.emplace(New.Begin, std::move(New)).first->second;
}

static char *findSpace(std::size_t Span) {
  Memory &M = memory();
  for (int Laps = 0; Laps < 2;) {
    if (M.NextOffset + Span > arenaBytes()) {
      M.NextOffset = 0;
      ++Laps;
    }
    char *Start = M.Arena + M.NextOffset;
    Region *Last = regionAtOrBefore(Start + Span + Slack - 1);
    char *Free = Last && isReservedAddress(Last->Begin)
                     ? Last->Begin + wholePages(Last->Size) + Slack
                     : M.Arena;
    if (Free <= Start) {
      M.NextOffset += Span;
      return Start;
    }
    M.NextOffset = Free - M.Arena;
  }
  return nullptr;
}

Region *allocate(RegionKind Kind, std::size_t Bytes, int Device) {
  Memory &M = memory();
  bool OnDevice = Kind == RegionKind::Device;
  if (Bytes >
      (OnDevice ? settings().DeviceBytes - M.InUse[Device] : arenaBytes() / 2))
    return nullptr;
  std::size_t Span = wholePages(Bytes) + 2 * Slack;
  char *Start = findSpace(Span);
  if (!Start || (!OnDevice && mprotect(Start, Span, PROT_READ | PROT_WRITE)))
    return nullptr;
  if (OnDevice)
    M.InUse[Device] += Bytes;
  char *Begin = Start + Slack;
  return &insert(
      {Kind, Begin, Bytes, M.ArenaBacking + (Begin - M.Arena), Device});
}

Region &adopt(RegionKind Kind, void *Begin, std::size_t Bytes) {
  auto *Start = static_cast<char *>(Begin);
  if (settings().PageableAccess)
    closeWindows(Start, Bytes);
  return insert({Kind, Start, Bytes, Start, currentDevice()});
}

void addVariable(VariableKind Kind, void *Begin, std::size_t Bytes,
                 const char *Name) {
  // The linker may have merged this variable with another.
  if (!Bytes || findRegion(Begin))
    return;
  if (Kind == VariableKind::Shared || Kind == VariableKind::Internal) {
    adopt(RegionKind::Internal, Begin, Bytes);
    return;
  }
  auto *View = static_cast<char *>(Begin);
  std::vector<char> Initial(View, View + Bytes);
  std::size_t Padded = wholePages(Bytes);
  if (Kind == VariableKind::Managed) {
    char *Backing = mapTwice(View, Padded, PROT_READ | PROT_WRITE);
    std::ranges::copy(Initial, Backing);
    insert({RegionKind::Managed, View, Bytes, Backing, 0, Name});
    return;
  }
  char *Backing = new char[Padded * settings().Devices]();
  for (int Device = 0; Device < settings().Devices; ++Device)
    std::ranges::copy(Initial, Backing + Device * Padded);
  mprotect(View, Padded, PROT_NONE);
  Region &R = insert({RegionKind::Device, View, Bytes, Backing, 0, Name});
  memory().InitialValues[&R] = std::move(Initial);
}

/// LeakSanitizer would crash on the protected pages of a variable.
extern "C" int hasProtectedVariables() __asm__("__lsan_is_turned_off");
int hasProtectedVariables() {
  return std::ranges::any_of(memory().Regions, [](const auto &Entry) {
    return Entry.second.Name != nullptr;
  });
}

void release(Region &Released) {
  Memory &M = memory();
  std::scoped_lock Guard(M.Lock);
  closeWindows(Released.Begin, Released.Size);
  if (isReservedAddress(Released.Begin)) {
    std::size_t Span = wholePages(Released.Size) + 2 * Slack;
    mprotect(Released.Begin - Slack, Span, PROT_NONE);
    madvise(Released.Backing - Slack, Span, MADV_REMOVE);
  }
  if (Released.Kind == RegionKind::Device)
    M.InUse[Released.Device] -= Released.Size;
  const char *Key = Released.Begin;
  M.Regions.erase(Key);
}

static char *backingOf(const Region &R, const char *Pointer, int Device) {
  bool PerDevice = R.Name && R.Kind == RegionKind::Device;
  return R.Backing + (PerDevice ? Device * wholePages(R.Size) : 0) +
         (Pointer - R.Begin);
}

void resetDeviceMemory(int Device) {
  Memory &M = memory();
  for (auto Next = M.Regions.begin(); Next != M.Regions.end();) {
    Region &R = Next++->second;
    if (!R.Name && !R.Pooled && R.Kind != RegionKind::Internal &&
        R.Device == Device)
      release(R);
  }
  for (const auto &[R, Initial] : M.InitialValues)
    std::ranges::copy(Initial, backingOf(*R, R->Begin, Device));
  for (int Other = 0; Other < MaxDevices; ++Other)
    M.Peers[Device][Other] = M.Peers[Other][Device] = false;
  MemshiftSimWindows.fill({});
}

std::size_t bytesInUse(int Device) { return memory().InUse[Device]; }

bool hasPeerAccess(int Device, int Peer) {
  return memory().Peers[Device][Peer];
}

void setPeerAccess(int Device, int Peer, bool Enabled) {
  memory().Peers[Device][Peer] = Enabled;
  MemshiftSimWindows.fill({});
}

/// Garbage is written on first use, so that a large allocation costs nothing.
static void fillWithGarbage(Region &R, const char *Pointer, std::size_t Bytes) {
  if (R.Kind != RegionKind::Device || R.Name)
    return;
  for (std::size_t Page = pageOf(R, Pointer),
                   Last = pageOf(R, Pointer + Bytes - 1);
       Page <= Last; ++Page)
    if (!std::exchange(R.Pages[Page].Touched, true))
      std::memset(R.Backing + Page * PageSize, Garbage,
                  std::min<std::size_t>(PageSize, R.Size - Page * PageSize));
}

char *backingForCopy(const void *Pointer, std::size_t Bytes, int Device) {
  char *Start = static_cast<char *>(const_cast<void *>(Pointer));
  Region *R = findRegion(Start);
  if (!R && !isReservedAddress(Start))
    return Start;
  if (!R || !R->Usable || !R->covers(Start, Bytes))
    fatal("a copy or fill ran when the memory at %p was not allocated",
          Pointer);
  fillWithGarbage(*R, Start, Bytes);
  return backingOf(*R, Start, Device);
}

static void openToHost(char *Begin, std::size_t Bytes) {
  if (mprotect(Begin, Bytes, PROT_READ | PROT_WRITE) == 0)
    return;
  // The process has run out of mappings. Merging them loses only some counts.
  for (auto &[Start, R] : memory().Regions)
    if (R.Kind == RegionKind::Managed)
      mprotect(R.Begin, wholePages(R.Size), PROT_READ | PROT_WRITE);
  if (mprotect(Begin, Bytes, PROT_READ | PROT_WRITE) != 0)
    fatal("too many managed allocations for this system's vm.max_map_count");
}

static int hostRights(PageState State) {
  if (State.Holders == sideOf(HostDevice))
    return PROT_READ | PROT_WRITE;
  return State.Holders & sideOf(HostDevice) ? PROT_READ : PROT_NONE;
}

/// Lets the host do to these pages what their holders allow.
static void protectPages(Region &R, std::size_t First, std::size_t Last) {
  for (std::size_t End = First; First <= Last; First = End) {
    int Rights = hostRights(R.Pages[First]);
    while (End <= Last && hostRights(R.Pages[End]) == Rights)
      ++End;
    char *Begin = R.Begin + First * PageSize;
    if (Rights & PROT_WRITE)
      openToHost(Begin, (End - First) * PageSize);
    else
      mprotect(Begin, (End - First) * PageSize, Rights);
  }
}

/// Returns whether the side had no copy.
static bool takePage(PageState &State, int Device, bool Writes) {
  bool Lacked = !(State.Holders & sideOf(Device));
  if (Writes || !State.ReadMostly)
    State.Holders = 0;
  State.Holders |= sideOf(Device);
  return Lacked;
}

template <typename Change>
static void changePages(Region &R, const char *Pointer, std::size_t Bytes,
                        Change Apply) {
  std::size_t First = pageOf(R, Pointer);
  std::size_t Last =
      std::min(pageOf(R, Pointer + Bytes - 1), R.Pages.size() - 1);
  for (std::size_t Page = First; Page <= Last; ++Page)
    Apply(R.Pages[Page]);
  closeWindows(R.Begin + First * PageSize, (Last - First + 1) * PageSize);
  protectPages(R, First, Last);
}

void migrate(const void *Pointer, std::size_t Bytes, int Device) {
  std::scoped_lock Guard(memory().Lock);
  if (Region *R = findRegion(Pointer))
    changePages(*R, static_cast<const char *>(Pointer), Bytes,
                [&](PageState &State) { takePage(State, Device, false); });
}

void setReadMostly(const void *Pointer, std::size_t Bytes, bool Enabled) {
  std::scoped_lock Guard(memory().Lock);
  changePages(*findRegion(Pointer), static_cast<const char *>(Pointer), Bytes,
              [&](PageState &State) {
                State.ReadMostly = Enabled;
                // Any copy may be the one that stays.
                if (!Enabled)
                  State.Holders = 1U << std::countr_zero(State.Holders);
              });
}

static bool faultToHost(const char *Pointer, std::size_t Bytes, bool Writes) {
  std::scoped_lock Guard(memory().Lock);
  Region *R = findNearbyRegion(Pointer);
  if (!R || R->Kind != RegionKind::Managed || Pointer < R->Begin ||
      pageOf(*R, Pointer) >= R->Pages.size())
    return false;
  if (!settings().ConcurrentManaged && !R->Attached && hasUnfinishedKernels() &&
      !isInHostCallback())
    fatal("the host touched managed memory at %p before waiting for the "
          "device, which has no concurrent managed access",
          static_cast<const void *>(Pointer));
  changePages(*R, Pointer, Bytes, [&](PageState &State) {
    // A signal does not say which it was, but a page that could be read can
    // only have faulted on a write.
    bool Readable = State.Holders & sideOf(HostDevice);
    counters().PagesFaultedToHost +=
        takePage(State, HostDevice, Writes || Readable);
  });
  return true;
}

void touchFromHost(const void *Pointer, std::size_t Bytes) {
  if (HasManagedMemory && Bytes)
    faultToHost(static_cast<const char *>(Pointer), Bytes, true);
}

void lockManagedMemory() {
  for (auto &[Start, R] : memory().Regions)
    if (R.Kind == RegionKind::Managed && !R.Attached)
      mprotect(R.Begin, wholePages(R.Size), PROT_NONE);
}

static void onFault(int Signal, siginfo_t *Info, void * /*Context*/) {
  const auto *Pointer = static_cast<const char *>(Info->si_addr);
  int SavedError = errno;
  if (faultToHost(Pointer, 1, false)) {
    errno = SavedError;
    return;
  }
  Region *R = findNearbyRegion(Pointer);
  if (R && R->Kind == RegionKind::Device && R->Name)
    fatal("the host touched device memory: the variable '%s'", R->Name);
  if (R && R->Kind == RegionKind::Device)
    fatal("the host touched device memory: byte %td of an allocation of %zu",
          Pointer - R->Begin, R->Size);
  if (isReservedAddress(Pointer))
    fatal("the host touched freed or unallocated GPU memory at %p",
          Info->si_addr);
  // Not ours: the access is retried, and fails as it would have without us.
  sigaction(Signal, &memory().EarlierAction, nullptr);
}

void beginKernelAccess(const char *KernelName, int Device) {
  Memory &M = memory();
  M.Kernel = KernelName;
  if (std::exchange(M.Device, Device) != Device)
    MemshiftSimWindows.fill({});
}

std::vector<Faults> endKernelAccess() {
  std::scoped_lock Guard(memory().Lock);
  std::vector<Faults> Found;
  for (auto &[Start, Use] : std::exchange(memory().Uses, {})) {
    Region &R = *findRegion(Start);
    std::vector<std::size_t> &Pages = Use.Changed;
    std::ranges::sort(Pages);
    for (std::size_t First = 0, End = 0; First < Pages.size(); First = End) {
      ++End;
      while (End < Pages.size() && Pages[End] <= Pages[End - 1] + 1)
        ++End;
      protectPages(R, Pages[First], Pages[End - 1]);
    }
    if (Use.FaultedBytes)
      Found.push_back({R.Size, Use.FaultedBytes, R.Name});
  }
  return Found;
}

int runningDevice() { return memory().Device; }
const char *runningKernel() { return memory().Kernel; }

static void touchFromDevice(Region &R, const char *Pointer, std::size_t Bytes,
                            bool Writes) {
  Memory &M = memory();
  fillWithGarbage(R, Pointer, Bytes);
  if (R.Kind == RegionKind::Device || R.Kind == RegionKind::Internal)
    return;
  std::scoped_lock Guard(M.Lock);
  for (std::size_t Page = pageOf(R, Pointer),
                   Last = pageOf(R, Pointer + Bytes - 1);
       Page <= Last; ++Page) {
    PageState &State = R.Pages[Page];
    if (R.Kind != RegionKind::Managed) {
      counters().HostPagesTouchedByKernels +=
          !std::exchange(State.Touched, true);
      continue;
    }
    Sides Before = State.Holders;
    if (takePage(State, M.Device, Writes)) {
      ++counters().PagesFaultedToDevice;
      M.Uses[R.Begin].FaultedBytes +=
          std::min<std::size_t>(PageSize, R.Size - Page * PageSize);
    }
    if (State.Holders != Before)
      M.Uses[R.Begin].Changed.push_back(Page);
  }
}

/// System memory has one address. A page that it shares with a region gets no
/// window, since the region's bytes must still be checked and counted.
static void *openSystemPage(const char *Pointer) {
  const char *Page = Pointer - address(Pointer) % PageSize;
  std::uintptr_t End = address(Page) + PageSize;
  if (!overlapsRegion(Page, PageSize))
    MemshiftSimWindows[(address(Page) >> PageShift) % WindowCount] = {
        address(Page), End, End, 0};
  return const_cast<char *>(Pointer);
}

/// CUDA promises a mapping for the default flags, and for a program that asks
/// for one. Other memory is registered for the sake of copies alone.
static bool isMapped(const Region &R) {
  constexpr unsigned MappedFlag = 2;
  return R.Mapped || !R.Flags || (R.Flags & MappedFlag) ||
         settings().PageableAccess;
}

void *memshiftSimTranslate(const void *Pointer, std::size_t Bytes,
                           bool Writes) {
  if (!Bytes)
    return nullptr;
  Memory &M = memory();
  const auto *Start = static_cast<const char *>(Pointer);
  const char *Verb = Writes ? "wrote" : "read";
  Region *R = findNearbyRegion(Start);
  if ((!R || !R->covers(Start, Bytes)) && isSystemMemory(Start))
    return openSystemPage(Start);
  if (!R)
    fatal("kernel '%s' %s %s at %p", M.Kernel, Verb,
          isReservedAddress(Start)     ? "freed or unallocated GPU memory"
          : address(Start) < NullRange ? "through a null pointer"
                                       : "pageable host memory",
          Pointer);
  if (!R->Usable)
    fatal("kernel '%s' %s memory before its stream allocated it", M.Kernel,
          Verb);
  if (R->Kind == RegionKind::Registered && !isMapped(*R))
    fatal("kernel '%s' %s registered host memory that is not mapped, at %p",
          M.Kernel, Verb, Pointer);
  if (R->Kind == RegionKind::Device && !R->Name && R->Device != M.Device &&
      !hasPeerAccess(M.Device, R->Device))
    fatal("kernel '%s' on device %d %s memory of device %d without peer access",
          M.Kernel, M.Device, Verb, R->Device);

  char *Backing = backingOf(*R, Start, M.Device);
  if (!R->covers(Start, Bytes)) {
    if ((Writes && !settings().StrayWrites) ||
        findNearbyRegion(Start + Bytes - 1) != R)
      fatal("kernel '%s' %s out of bounds: %zu bytes at offset %td of an "
            "allocation of %zu",
            M.Kernel, Verb, Bytes, Start - R->Begin, R->Size);
    return Backing;
  }
  touchFromDevice(*R, Start, Bytes, Writes);
  std::uintptr_t Page = address(Start) >> PageShift;
  std::uintptr_t End =
      std::min((Page + 1) << PageShift, address(R->Begin) + R->Size);
  bool OnlyCopy = std::has_single_bit(R->Pages[pageOf(*R, Start)].Holders);
  MemshiftSimWindows[Page % WindowCount] = {
      std::max(Page << PageShift, address(R->Begin)), End, OnlyCopy ? End : 0,
      address(Backing) - address(Start)};
  return Backing;
}

} // namespace memshift::sim
