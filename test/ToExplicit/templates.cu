// One text serves every instantiation.
//
// RUN: %compare %s

#include "Scenarios.h"

template <typename T> __global__ void square(T *values) {
  values[threadIdx.x] *= values[threadIdx.x];
}

template <typename T> void whole() {
  T *a;
  cudaMallocManaged(&a, N * sizeof(T));
  for (int i = 0; i < N; ++i)
    a[i] = T(i % 11);
  square<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%g\n", double(a[N - 1]) + double(a[7]));
  cudaFree(a);
}

void severalTypes() {
  whole<char>();
  whole<float>();
  whole<double>();
}

template <bool OnDevice> void apply(int *values) {
  if constexpr (OnDevice) {
    bump<<<1, N>>>(values);
    cudaDeviceSynchronize();
  } else {
    values[2] += 5;
  }
}

void instantiationsDiffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  apply<false>(a);
  apply<true>(a);
  apply<false>(a);
  apply<true>(a);
  show(a, N);
}

struct Reads {
  static __device__ int on(int *values) { return values[0]; }
};
struct Writes {
  static __device__ int on(int *values) { return ++values[0]; }
};
template <typename Action> __global__ void act(int *values) {
  Action::on(values);
}
template <typename Action> void run(int *values) {
  act<Action><<<1, 1>>>(values);
  cudaDeviceSynchronize();
}

void onlyOneInstantiationWrites() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  a[0] = 4;
  run<Reads>(a);
  printf("%d\n", a[0]);
  run<Writes>(a);
  printf("%d\n", a[0]);
}

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), Arguments... arguments) {
  kernel<<<1, N>>>(arguments...);
  cudaDeviceSynchronize();
}
__global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }

void parameterPack() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int *b;
  cudaMallocManaged(&b, BYTES); // @any
  ramp(a, N);
  launch(add, a, 3);
  launch(twice, a, b);
  show(b, N);
}

template <typename T> __global__ void take(T value, int *out) {
  if constexpr (sizeof(T) == 8)
    *out += *value;
  else
    *out += value;
}
template <typename T> void pass(T value, int *out) {
  take<<<1, 1>>>(value, out);
  cudaDeviceSynchronize();
}

void pointerInOnlyOneInstantiation() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int *out;
  cudaMallocManaged(&out, BYTES); // @any
  a[0] = 6;
  pass(a, out);
  pass(7, out);
  printf("%d\n", *out);
}

template <typename T> struct Vector {
  T *data;
  explicit Vector(int count) { cudaMallocManaged(&data, count * sizeof(T)); }
  ~Vector() { cudaFree(data); }
  T &operator[](int i) { return data[i]; }
  void squareAll() {
    square<<<1, N>>>(data);
    cudaDeviceSynchronize();
  }
};

void classTemplate() {
  Vector<int> whole(N);
  Vector<float> real(N);
  whole[3] = 5;
  real[4] = 1.5f;
  whole.squareAll();
  real.squareAll();
  printf("%d %g\n", whole[3], real[4]);
}

template <typename Container> int second(Container &container) {
  return container[1];
}
struct Ones {
  int operator[](int) const { return 1; }
};

void subscriptIsNotAlwaysBuiltIn() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Ones ones;
  for (int i = 0; i < 2; ++i) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", second(a) + second(ones));
  }
}

void deducedDeclarations() {
  auto *a = static_cast<int *>(nullptr);
  decltype(a) b{};
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged<int>(&b, BYTES);
  ramp(a, N);
  ramp(b, N);
  twice<<<1, 9>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

int main(int argc, char **argv) {
  SCENARIO(severalTypes);
  SCENARIO(instantiationsDiffer);
  SCENARIO(onlyOneInstantiationWrites);
  SCENARIO(parameterPack);
  SCENARIO(pointerInOnlyOneInstantiation);
  SCENARIO(classTemplate);
  SCENARIO(subscriptIsNotAlwaysBuiltIn);
  SCENARIO(deducedDeclarations);
}
