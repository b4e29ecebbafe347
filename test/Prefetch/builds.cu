// A prefetch names no variable that another build does not declare, and is not
// made with a pointer or a stream that such a build may never use.
//
// RUN: rm -rf %t && mkdir -p %t && cd %t
// RUN: grep -v '^ *//' %s > builds.cu
// RUN: %memshift prefetch -i builds.cu
// RUN: FileCheck %s < builds.cu
// RUN: %sim builds.cu -DNDEBUG -I%runtime_include -o after && ./after

__global__ void bump(int *values) { values[values[threadIdx.x] + 32] += 1; }

// CHECK-LABEL: int inOneBuild(
// CHECK: memshift::prefetchAll(values);
static int inOneBuild(int count) {
  int *values;
#ifndef NDEBUG
  const size_t guarded = (count + 16) * sizeof(int);
  cudaMallocManaged(&values, guarded);
#else
  cudaMallocManaged(&values, count * sizeof(int));
#endif
  for (int i = 0; i < count; ++i)
    values[i] = i;
  bump<<<1, 32>>>(values);
  cudaDeviceSynchronize();
  return values[32];
}

struct Job {
  int *values;
};

static int skippedInOneBuild(int count) {
  Job job;
  cudaMallocManaged(&job.values, count * sizeof(int));
  for (int i = 0; i < count; ++i)
    job.values[i] = i;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  Job *current = &job;
  int turns = 2;
  auto cancel = [&] {
    current = nullptr;
    turns = 0;
    cudaStreamDestroy(stream);
  };
#ifdef NDEBUG
  cancel();
#endif
  for (int turn = 0; turn < turns; ++turn)
    bump<<<1, 32, 0, stream>>>(current->values);
  return cudaDeviceSynchronize();
}

int main(int argc, char **) {
  return inOneBuild(argc << 16) != 33 || skippedInOneBuild(argc << 16) != 0;
}
