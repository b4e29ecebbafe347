// RUN: %convert --extended-lambda | FileCheck %s

#include "Expect.h"
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

constexpr int N = 32;

// The bases of a policy tell its side. Its name and its namespace do not.
namespace cuda_cub_like {
struct Here : thrust::host_execution_policy<Here> {};
} // namespace cuda_cub_like
struct There : thrust::device_execution_policy<There> {};

// CHECK-LABEL: == tracked
// CHECK: thrust::reduce(There(), memshift::in(a,
// CHECK: thrust::reduce(cuda_cub_like::Here(), a, a + N)
// CHECK: thrust::reduce(thrust::seq, a, a + N)
static void derivedPolicies() {
  int *a;
  cudaMallocManaged(&a, N * sizeof(int));
  ramp<<<1, N>>>(a, 1, 0);
  const int onDevice = thrust::reduce(There(), a, a + N);
  a[0] = 10;
  const int onHost = thrust::reduce(cuda_cub_like::Here(), a, a + N);
  const int inTurn = thrust::reduce(thrust::seq, a, a + N);
  EXPECT(onDevice == N && onHost == N + 9 && inTurn == N + 9);
}

// CHECK: thrust::sequence(onStream, memshift::inout(a, memshift::anyStream),
// CHECK: memshift::hostAddress(thrust::max_element(
static void streams() {
  int *a;
  cudaMallocManaged(&a, N * sizeof(int));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const auto onStream = thrust::cuda::par_nosync.on(stream);
  thrust::sequence(onStream, a, a + N);
  cudaStreamSynchronize(stream);
  a[7] = 100;
  const int *top = thrust::max_element(thrust::device, a, a + N);
  EXPECT(top == a + 7 && top[1] == 8);
}

struct AddIndex {
  int *cells;
  __host__ __device__ void operator()(int i) const { cells[i] += i; }
};

// With no policy, the iterators choose where the functor runs.
// CHECK: thrust::for_each(zero, zero + N, memshift::deep{{.*}}(AddIndex{cells}))
// CHECK: thrust::for_each(some, some + 2, AddIndex{cells})
static void functors() {
  int *cells;
  cudaMallocManaged(&cells, N * sizeof(int));
  ramp<<<1, N>>>(cells, 100, 0);
  const thrust::counting_iterator<int> zero(0);
  thrust::for_each(zero, zero + N, AddIndex{cells});
  const int some[] = {3, 5};
  thrust::for_each(some, some + 2, AddIndex{cells});
  thrust::for_each_n(zero, N, [=] __device__(int i) { cells[i] *= 2; });
  EXPECT(cells[4] == 208 && cells[5] == 220);
}

// CHECK: thrust::copy(from, from + N, thrust::device_pointer_cast(memshift::inout(middle)))
static void bothEnds() {
  int *from, *middle, *to;
  cudaMallocManaged(&from, N * sizeof(int));
  cudaMallocManaged(&middle, N * sizeof(int));
  cudaMallocManaged(&to, N * sizeof(int));
  ramp<<<1, N>>>(from, 0, 3);
  cudaDeviceSynchronize();
  thrust::copy(from, from + N, thrust::device_pointer_cast(middle));
  const thrust::device_ptr<int> first(middle);
  thrust::copy(first, first + N, to);
  EXPECT(to[9] == 27 && middle[10] == 30);
}

static int *ramped() {
  int *made;
  cudaMallocManaged(&made, N * sizeof(int));
  for (int i = 0; i < N; ++i)
    made[i] = i;
  return made;
}

static void operatorsOfIterators() {
  int *shifted = ramped(), *stepped = ramped(), *indexed = ramped();
  const thrust::device_ptr<int> first(shifted);
  thrust::sequence(first + 4, first + 8, 100);
  EXPECT(shifted[3] == 3 && shifted[5] == 101);

  thrust::device_ptr<int> next(stepped);
  next += 2;
  thrust::copy_n(first + 4, 2, ++next);
  EXPECT(stepped[2] == 2 && stepped[4] == 101);

  const thrust::device_ptr<int> cells(indexed);
  auto cell = cells[2];
  indexed[2] = 40;
  cell += 2;
  *cells = cells[9];
  EXPECT(indexed[2] == 42 && indexed[0] == 9);
  indexed[7] = 70;
  const int most = *thrust::max_element(cells + 1, cells + N);
  EXPECT(most == 70);

  cells[1] = 11;
  EXPECT(thrust::get<0>(thrust::make_tuple(indexed[1], 0)) == 11);
}

int main() {
  derivedPolicies();
  streams();
  functors();
  bothEnds();
  operatorsOfIterators();
  return finish();
}
