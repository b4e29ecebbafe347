// What CUDA forbids fails here too, and the program is the one that nvcc reads.
// RUN: env NVCC_APPEND_FLAGS=-DAPPENDED %sim %s -o %t -DWINS=2 \
// RUN:   -Xcompiler -DWINS=1 -w -gencode arch=compute_75,code=sm_75 \
// RUN:   -gencode arch=compute_90,code=sm_90
// RUN: %t none | FileCheck %s
// RUN: env MEMSHIFT_SIM_FAIL=kernel:3 %t sticky | FileCheck %s --check-prefix=STICKY
// RUN: not %t overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
// RUN: not %t registered 2>&1 | FileCheck %s --check-prefix=REGISTERED

// CHECK: architecture 750
// CHECK-NEXT: child 3
// CHECK-NEXT: wait 900, capture 901
// CHECK-NEXT: wait 0, capture 0
// CHECK-NEXT: columns 0
// CHECK-NEXT: mapped 750
// STICKY: launch 0, wait 700, last 700, last 700, allocation 700, after a reset 0
// OVERLAP: the source and the target of cudaMemcpy2D overlap
// REGISTERED: wrote registered host memory that is not mapped

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(APPENDED) &&                                                       \
    (!defined(__NVCC__) || defined(__clang__) || __GNUC__ < 5 || WINS != 2)
#error not what nvcc reads
#endif

__global__ void tell(int *architecture) {
#ifdef __CUDA_ARCH__
  *architecture = __CUDA_ARCH__;
#endif
}

static void waitDuringCapture(cudaStreamCaptureMode mode) {
  cudaStream_t captured;
  cudaStream_t other;
  cudaGraph_t graph;
  cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaStreamBeginCapture(captured, mode);
  printf("wait %d, ", cudaStreamSynchronize(other));
  printf("capture %d\n", cudaStreamEndCapture(captured, &graph));
  cudaGetLastError();
}

int main(int, char **argv) {
  auto is = [&](const char *mode) { return !strcmp(argv[1], mode); };
  int *device;
  int host = 0;
  cudaMalloc(&device, 256);
  tell<<<1, 1>>>(device);
  cudaMemcpy(&host, device, sizeof(host), cudaMemcpyDeviceToHost);
#ifdef APPENDED
  printf("architecture %d\n", host);
#endif

  fflush(stdout);
  if (fork() == 0) {
    printf("child %d\n", cudaMalloc(&device, 4));
    fflush(stdout);
    _exit(0);
  }
  wait(nullptr);

  waitDuringCapture(cudaStreamCaptureModeGlobal);
  waitDuringCapture(cudaStreamCaptureModeRelaxed);

  const size_t width = is("overlap") ? 8 : 4;
  printf("columns %d\n", cudaMemcpy2D(device + 1, 16, device, 16, width, 4,
                                      cudaMemcpyDeviceToDevice));

  int registered = 0;
  cudaHostRegister(&registered, sizeof(registered),
                   is("registered") ? cudaHostRegisterPortable
                                    : cudaHostRegisterMapped);
  tell<<<1, 1>>>(&registered);
  cudaHostUnregister(&registered);
  printf("mapped %d\n", registered);

  tell<<<1, 1>>>(device);
  printf("launch %d, ", cudaGetLastError());
  printf("wait %d, ", cudaDeviceSynchronize());
  printf("last %d, ", cudaGetLastError());
  printf("last %d, ", cudaGetLastError());
  printf("allocation %d, ", cudaMalloc(&device, 4));
  cudaDeviceReset();
  printf("after a reset %d\n", cudaMalloc(&device, 4));
}
