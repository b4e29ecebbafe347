// The call graph, points-to, mod sets, uses and value numbers of one program.
// DEFINE: %{dump} = %memshift to-explicit %s --dump-analysis
// RUN: %{dump}=call-graph | FileCheck %s --check-prefix=CALLS
// RUN: %{dump}=points-to | FileCheck %s --check-prefix=POINTS
// RUN: %{dump}=mods | FileCheck %s --check-prefix=MODS
// RUN: %{dump}=uses | FileCheck %s --check-prefix=USES
// RUN: %{dump}=values | FileCheck %s --check-prefix=VALUES
// RUN: not %{dump}=aliases 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: 'aliases' is not an analysis; name one of call-graph,

struct Pair {
  float *from, *to;
};
int fills;
void publish(float *values);

// POINTS-DAG: :[[@LINE+4]]: from -> {*a, *b}
// MODS: copy may change {*a, *b, i}
// USES: copy: touch read {'a', 'b'} maybe at from
// USES: copy: touch write {'a', 'b'} maybe at to
__global__ void copy(const float *from, float *to, int n) {
  if (int i = threadIdx.x; i < n)
    to[i] = from[i];
}

// POINTS-DAG: :[[@LINE+3]]: values -> {*a}
// MODS: fill may change {*a, fills, i}
// USES: fill: touch overwrite {'a'} at values, from 0 for 4*n
void fill(float *values, int n) {
  ++fills;
  for (int i = 0; i < n; ++i)
    values[i] = 1;
}

// CALLS-DAG: :[[@LINE+2]]: calls depth (recursive)
// MODS: depth may change {}
int depth(int n) { return n > 0 ? depth(n - 1) + 1 : 0; }

// CALLS-DAG: main is a root: main
// USES: main: allocate {'a'}
// USES: main: device read {'a'}
// USES-NEXT: main: device write {'b'}
int main(int argc, char **) {
  float *a, *b;
  int n = 64;
  cudaMallocManaged(&a, n * sizeof(float));
  cudaMallocManaged(&b, n * sizeof(float));
  void (*start)(float *, int) = fill;
  // CALLS-DAG: :[[@LINE+1]]: calls fill
  start(a, n);
  // POINTS-DAG: pair -> {*a, *b}
  Pair pair{a, b};
  // VALUES: argument 0 is the block from line [[@LINE-7]]
  // VALUES-NEXT: argument 1 is the block from line [[@LINE-7]]
  // VALUES-NEXT: argument 2 is 32
  copy<<<1, 64>>>(pair.from, pair.to, n / 2);
  if (depth(argc) > 1)
    n = 8;
  // VALUES: argument 2 is n@join
  copy<<<1, 64>>>(b, a, n);
  cudaDeviceSynchronize();
  // CALLS-DAG: :[[@LINE+2]]: calls unseen code
  // POINTS-DAG: :[[@LINE+1]]: {'b'} escapes: it is passed to 'publish'
  publish(b);
}
