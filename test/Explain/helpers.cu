// The buffers of one helper each have their own size and steps.
//
// RUN: %memshift explain %s | FileCheck %s

template <class T> static T *allocate(int count) {
  T *fresh;
  cudaMallocManaged(&fresh, count * sizeof(T));
  return fresh;
}

__global__ void refine(double *cells, int *busy) {
  cells[threadIdx.x] /= 2;
  *busy = cells[0] > 1;
}

int main() {
  // CHECK-DAG: 'cells': managed memory, size count * sizeof(T) = 2 KiB
  double *cells = allocate<double>(256);
  // CHECK-DAG: 'busy': managed memory, size count * sizeof(T) = 4 bytes
  int *busy = allocate<int>(1);

  // RUN: %memshift explain %s | FileCheck %s --check-prefix=ORDER
  // ORDER:      'busy': managed memory
  // ORDER:      host   allocate
  // ORDER-NEXT: host   write main, in a loop
  // ORDER-NEXT: device write refine, in a loop; crosses to the device
  // ORDER-NEXT: host   read  main, in a loop; crosses to the host
  // ORDER-NEXT: to-explicit
  do {
    *busy = 0;
    refine<<<1, 256>>>(cells, busy);
    cudaDeviceSynchronize();
  } while (*busy);
}
