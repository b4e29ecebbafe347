// As much of CUDA as the runtime's tests need where the simulator does not run.
// Device memory is the heap, and all work is done at
// once.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

namespace {
struct Block {
  size_t Bytes;
  cudaMemoryType Kind;
  /// Null for memory that is only registered.
  void *Allocation;
};
} // namespace

static const int Devices = getenv("TWO_DEVICES") ? 2 : 1;
static std::mutex Mutex;
static auto &Blocks = *new std::map<uintptr_t, Block>;
static thread_local cudaError_t LastError;
static thread_local int CurrentDevice;

static cudaError_t fail(cudaError_t Error) { return LastError = Error; }

static cudaError_t note(void *Start, Block Added) {
  const std::lock_guard<std::mutex> Guard(Mutex);
  Blocks[reinterpret_cast<uintptr_t>(Start)] = Added;
  return cudaSuccess;
}

static cudaError_t allocate(void **Result, size_t Bytes, cudaMemoryType Kind) {
  if (!Result)
    return fail(cudaErrorInvalidValue);
  auto *Made = static_cast<char *>(Bytes >> 32 ? nullptr : malloc(Bytes + 256));
  if (!Made)
    return fail(cudaErrorMemoryAllocation);
  *Result = Made + (0 - reinterpret_cast<uintptr_t>(Made)) % 256;
  memset(*Result, Kind == cudaMemoryTypeDevice ? 0xA5 : 0, Bytes);
  return note(*Result, {Bytes, Kind, Made});
}

template <class Handle> static cudaError_t create(Handle *Result) {
  *Result = static_cast<Handle>(malloc(1));
  return cudaSuccess;
}

template <class Value> static cudaError_t give(Value *Result, Value Given) {
  *Result = Given;
  return cudaSuccess;
}

// NOLINTBEGIN(readability-identifier-naming)

cudaError_t cudaPeekAtLastError() { return LastError; }
cudaError_t cudaGetLastError() {
  const cudaError_t Error = LastError;
  LastError = cudaSuccess;
  return Error;
}
const char *cudaGetErrorString(cudaError_t) { return "a call failed"; }

cudaError_t cudaGetDeviceCount(int *Count) { return give(Count, Devices); }
cudaError_t cudaGetDevice(int *Device) { return give(Device, CurrentDevice); }
cudaError_t cudaSetDevice(int Device) {
  return Device >= 0 && Device < Devices ? give(&CurrentDevice, Device)
                                         : fail(cudaErrorInvalidDevice);
}
cudaError_t cudaDeviceGetAttribute(int *Result, cudaDeviceAttr, int) {
  return give(Result, 1);
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Facts, int) {
  *Facts = {};
  return give(&Facts->totalGlobalMem, size_t(1) << 32);
}
cudaError_t cudaMemGetInfo(size_t *Unused, size_t *Total) {
  return give(Unused, *Total = size_t(1) << 32);
}
cudaError_t cudaDeviceReset() {
  const std::lock_guard<std::mutex> Guard(Mutex);
  Blocks.clear();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **Result, size_t Bytes) {
  return allocate(Result, Bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void **Result, size_t Bytes, unsigned) {
  return allocate(Result, Bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaHostAlloc(void **Result, size_t Bytes, unsigned) {
  return allocate(Result, Bytes, cudaMemoryTypeHost);
}
cudaError_t cudaMallocPitch(void **Result, size_t *Pitch, size_t RowBytes,
                            size_t Rows) {
  *Pitch = (RowBytes + 511) / 512 * 512;
  return cudaMalloc(Result, *Pitch * Rows);
}
cudaError_t cudaFree(void *Start) {
  const std::lock_guard<std::mutex> Guard(Mutex);
  const auto Found = Blocks.find(reinterpret_cast<uintptr_t>(Start));
  if (Found == Blocks.end())
    return Start ? fail(cudaErrorInvalidValue) : cudaSuccess;
  free(Found->second.Allocation);
  Blocks.erase(Found);
  return cudaSuccess;
}
cudaError_t cudaFreeHost(void *Start) { return cudaFree(Start); }
cudaError_t cudaHostRegister(void *Start, size_t Bytes, unsigned) {
  return note(Start, {Bytes, cudaMemoryTypeHost, nullptr});
}
cudaError_t cudaHostUnregister(void *Start) { return cudaFree(Start); }
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Facts,
                                     const void *Pointer) {
  const std::lock_guard<std::mutex> Guard(Mutex);
  const auto Address = reinterpret_cast<uintptr_t>(Pointer);
  *Facts = {};
  auto Found = Blocks.upper_bound(Address);
  if (Found == Blocks.begin())
    return cudaSuccess;
  --Found;
  if (Address - Found->first < Found->second.Bytes)
    Facts->type = Found->second.Kind;
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void *To, const void *From, size_t Bytes,
                       cudaMemcpyKind) {
  memmove(To, From, Bytes);
  return cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Bytes,
                            cudaMemcpyKind Kind, cudaStream_t) {
  return cudaMemcpy(To, From, Bytes, Kind);
}
cudaError_t cudaMemcpy2D(void *To, size_t ToPitch, const void *From,
                         size_t FromPitch, size_t RowBytes, size_t Rows,
                         cudaMemcpyKind) {
  for (size_t Row = 0; Row < Rows; ++Row)
    memmove(static_cast<char *>(To) + Row * ToPitch,
            static_cast<const char *>(From) + Row * FromPitch, RowBytes);
  return cudaSuccess;
}
cudaError_t cudaMemcpy2DAsync(void *To, size_t ToPitch, const void *From,
                              size_t FromPitch, size_t RowBytes, size_t Rows,
                              cudaMemcpyKind Kind, cudaStream_t) {
  return cudaMemcpy2D(To, ToPitch, From, FromPitch, RowBytes, Rows, Kind);
}
cudaError_t cudaMemset(void *To, int Byte, size_t Bytes) {
  memset(To, Byte, Bytes);
  return cudaSuccess;
}
cudaError_t cudaMemsetAsync(void *To, int Byte, size_t Bytes, cudaStream_t) {
  return cudaMemset(To, Byte, Bytes);
}
cudaError_t cudaMemset2DAsync(void *To, size_t Pitch, int Byte, size_t RowBytes,
                              size_t Rows, cudaStream_t) {
  for (size_t Row = 0; Row < Rows; ++Row)
    memset(static_cast<char *>(To) + Row * Pitch, Byte, RowBytes);
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *Made) { return create(Made); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Made, unsigned) {
  return create(Made);
}
cudaError_t cudaEventCreate(cudaEvent_t *Made) { return create(Made); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Made, unsigned) {
  return create(Made);
}
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *Is) {
  return give(Is, cudaStreamCaptureStatusNone);
}

// These ignore their arguments, whose types differ between releases.
#define QUOTE(Text) #Text
#define ANSWER(Call, Result)                                                   \
  cudaError_t answer_##Call() __asm__(QUOTE(Call));                            \
  cudaError_t answer_##Call() { return Result; }
#define SUCCEEDS(Call) ANSWER(Call, cudaSuccess)
#define FAILS(Call) ANSWER(Call, fail(cudaErrorNotSupported))

SUCCEEDS(cudaDeviceSynchronize)
SUCCEEDS(cudaEventDestroy)
SUCCEEDS(cudaEventQuery)
SUCCEEDS(cudaEventRecord)
SUCCEEDS(cudaEventSynchronize)
SUCCEEDS(cudaMemAdvise)
SUCCEEDS(cudaMemPrefetchAsync)
SUCCEEDS(cudaStreamDestroy)
SUCCEEDS(cudaStreamSynchronize)
SUCCEEDS(cudaStreamWaitEvent)
SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
FAILS(cudaDeviceGetDefaultMemPool)
FAILS(cudaFreeAsync)
FAILS(cudaGetSymbolAddress)
FAILS(cudaGraphInstantiateWithFlags)
FAILS(cudaGraphLaunch)
FAILS(cudaHostGetDevicePointer)
FAILS(cudaMallocAsync)
FAILS(cudaMemPoolSetAttribute)
FAILS(cudaMemset2D)
FAILS(cudaStreamBeginCapture)
FAILS(cudaStreamGetCaptureInfo)
FAILS(cudaStreamGetDevice)

// NOLINTEND(readability-identifier-naming)
