// C++ in kernels, the math library, and what nvcc accepts but Clang does not.
// RUN: %sim %s --extended-lambda -O2 -g -arch=sm_90 -Xcompiler -Wall,-Wextra,-Werror,-fopenmp -o %t
// RUN: %t | FileCheck %s

#include <cuda_fp16.h>
#include <omp.h>

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __device__ Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};
struct Big {
  int values[40];
};

__device__ Shape *shape;

__host__ __device__ const char *side() {
#ifdef __CUDA_ARCH__
  return "device";
#else
  return "host";
#endif
}

template <typename Body> __global__ void run(Body body) { body(); }
__global__ void last(char tag, Big big) {
  printf("%c %d\n", tag, big.values[39]);
}

int main() {
  // clang-format off
  register int blocks = max(1, 0U);
  dim3 grid{blocks, min(blocks, 2)};
  // CHECK: host, device 49
  printf("%s, ", side());
  run << <grid, 1 >> > ([] __device__() { shape = new Square(7); });
  // clang-format on
  run<<<1, 1>>>([] __device__() {
    printf("%s %d\n", side(), shape->area());
    delete shape;
  });

  // CHECK: 0.500 2.000 0.841 0.477 3 2 27 1.5 1.0000001
  float two = 2;
  run<<<1, 1>>>([=] __device__() {
    float sine, cosine;
    sincosf(two / 2, &sine, &cosine);
    printf("%.3f %.3f %.3f %.3f %d %d %d %.1f %.7f\n", rsqrtf(2 * two),
           __expf(logf(two)), sine, erfinv(1 / two), __float2int_ru(two + 0.1f),
           __popc(int(two) + 1), __clz(int(pow(two, 4))),
           __half2float(__float2half(3 / two)), __fadd_ru(two / 2, 1e-20f));
  });

  // CHECK: lane 5, not a number
  run<<<1, 6>>>([=] __device__() {
    unsigned lane = 0, seen = 0;
    asm("mov.u32 %0, %laneid;" : "=r"(lane));
    __stcs(&seen, lane);
    if (__ldca(&seen) == 5)
      printf("lane %u, ", seen);
  });
  cudaDeviceSynchronize();
  puts(isnan(sqrtf(-two)) ? "not a number" : "a number");

  // CHECK-COUNT-3: x 5
#pragma omp parallel num_threads(3)
  {
    char tag = 'x';
    Big big{};
    big.values[39] = 2 + omp_get_num_threads();
    void *arguments[] = {&tag, &big};
    cudaLaunchKernel((void *)last, 1, 1, arguments, 0, nullptr);
    cudaDeviceSynchronize();
  }
}
