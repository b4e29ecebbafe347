// Managed memory that holds pointers, and structs of pointers.
//
// RUN: %compare --spellings=default --expect=tracked %s | FileCheck %s

#include "Scenarios.h"
#include <new>

// CHECK:      struct Span {
// CHECK:        MEMSHIFT_POINTERS(data);
// CHECK-NEXT: };
struct Span {
  int *data;
  int *unused;
};
__global__ void bySpan(Span span) { span.data[threadIdx.x] += 1; }

// CHECK: bySpan<<<1, N>>>(memshift::deepInout(Span{a, nullptr}));
void temporaryStruct() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bySpan<<<1, N>>>(Span{a, nullptr});
  cudaDeviceSynchronize();
  show(a, N);
}

typedef struct {
  const int *from;
  int *to;
} Pair;
__global__ void byPair(Pair pair) { pair.to[threadIdx.x] += pair.from[0]; }

// CHECK: memshift::deepIn(pair, memshift::writing(pair.to))
void onlyOneFieldIsWritten() {
  int *from, *to;
  cudaMallocManaged(&from, BYTES);
  cudaMallocManaged(&to, BYTES);
  ramp(from, N);
  ramp(to, N);
  Pair pair = {from, to};
  byPair<<<1, N>>>(pair);
  cudaDeviceSynchronize();
  show(from, N);
  show(to, N);
}

__global__ void byPointer(Pair *pair) { pair->to[0] += pair->from[1]; }

// CHECK: memshift::deepInout(held, memshift::onlyReading("held", "source"))
void aSiblingIsOnlyRead() {
  Pair *held;
  int *source;
  cudaMallocManaged(&held, sizeof(Pair));
  cudaMallocManaged(&source, BYTES);
  cudaMallocManaged(&held->to, BYTES);
  ramp(source, N);
  held->from = source;
  for (int step = 0; step < 3; ++step) {
    byPointer<<<1, 1>>>(held);
    cudaDeviceSynchronize();
    source[1] += held->to[0];
  }
  show(source, N);
}

__global__ void byTable(int **rows) {
  rows[blockIdx.x][threadIdx.x] += blockIdx.x;
}

// CHECK:      memshift::hostWrite(rows[r], N);
// CHECK-NEXT: for (int c = 0; c < N; ++c)
void rowPointers() {
  int **rows;
  cudaMallocManaged(&rows, 4 * sizeof(int *));
  for (int r = 0; r < 4; ++r) {
    cudaMallocManaged(&rows[r], BYTES);
    for (int c = 0; c < N; ++c)
      rows[r][c] += r * c;
  }
  byTable<<<4, N>>>(rows);
  cudaDeviceSynchronize();
  for (int r = 0; r < 4; ++r) {
    show(rows[r], N);
    cudaFree(rows[r]);
  }
  cudaFree(rows);
}

void rowsOfOneBlock() {
  int **rows, *block;
  cudaMallocManaged(&rows, 2 * sizeof(int *));
  cudaMallocManaged(&block, 2 * BYTES);
  ramp(block, 2 * N);
  rows[0] = block + N;
  rows[1] = block;
  byTable<<<2, N>>>(rows);
  cudaDeviceSynchronize();
  show(block, 2 * N);
}

struct Node {
  int value;
  Node *next;
};

Node *makeList(int count) {
  Node *head = nullptr;
  for (int i = 0; i < count; ++i) {
    Node *node;
    cudaMallocManaged(&node, sizeof(Node));
    node->value = i;
    node->next = head;
    head = node;
  }
  return head;
}

void showList(const Node *node) {
  unsigned hash = 0;
  for (; node; node = node->next)
    hash = hash * 31 + node->value;
  printf("%u\n", hash);
}

__global__ void accumulate(Node *node) {
  for (int sum = 0; node; node = node->next)
    node->value = sum += node->value;
}

void longList() {
  Node *head = makeList(100000);
  accumulate<<<1, 1>>>(head);
  cudaDeviceSynchronize();
  showList(head);
}

__global__ void reverse(Node **head) {
  Node *done = nullptr;
  while (Node *node = *head) {
    *head = node->next;
    node->next = done;
    done = node;
  }
  *head = done;
}

// CHECK: reverse<<<1, 1>>>(memshift::deepRelink(head));
void kernelStoresPointers() {
  Node **head;
  cudaMallocManaged(&head, sizeof(Node *));
  *head = makeList(9);
  reverse<<<1, 1>>>(head);
  accumulate<<<1, 1>>>((cudaDeviceSynchronize(), *head));
  cudaDeviceSynchronize();
  showList(*head);
}

struct Vertex {
  int visits;
  Vertex *edges[2];
};
__global__ void wander(Vertex *at) {
  for (int step = 0; step < 50; ++step, at = at->edges[step % 3 % 2])
    ++at->visits;
}

void graphWithCycles() {
  Vertex *all[5];
  for (Vertex *&vertex : all)
    cudaMallocManaged(&vertex, sizeof(Vertex));
  for (int i = 0; i < 5; ++i)
    *all[i] = {0, {all[(i + 1) % 5], all[(i + 3) % 5]}};
  wander<<<1, 1>>>(all[0]);
  cudaDeviceSynchronize();
  for (Vertex *vertex : all)
    printf("%d %d\n", vertex->visits, vertex->edges[0] == all[1]);
}

// CHECK: MEMSHIFT_POINTERS(cells);
template <typename T> class Array {
public:
  void make(int count) { cudaMallocManaged(&cells, count * sizeof(T)); }
  __host__ __device__ T &operator[](int i) { return cells[i]; }

private:
  T *cells;
};

// CHECK: MEMSHIFT_POINTERS(static_cast<Array<int> &>(*this), weights);
struct Mesh : Array<int> {
  Array<float> weights;
};
__global__ void weigh(Mesh &mesh) {
  mesh[threadIdx.x] *= int(mesh.weights[threadIdx.x]);
}

// CHECK: weigh<<<1, N>>>(*memshift::deepInout(mesh));
void basesAndPrivateFields() {
  Mesh *mesh;
  cudaMallocManaged(&mesh, sizeof(Mesh));
  mesh->make(N);
  mesh->weights.make(N);
  for (int i = 0; i < N; ++i) {
    (*mesh)[i] = i;
    mesh->weights[i] = i % 4;
  }
  weigh<<<1, N>>>(*mesh);
  cudaDeviceSynchronize();
  show(&(*mesh)[0], N);
}

struct Counted {
  int count;
  int *data;
};
__global__ void countUp(Counted *counted) { ++counted->count; }

// CHECK: countUp<<<1, 1>>>(d_counted);
void pointerThatNoKernelFollows() {
  Counted *counted;
  cudaMallocManaged(&counted, sizeof(Counted)); // @converted
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  *counted = {1, a};
  ramp(a, N);
  countUp<<<1, 1>>>(counted);
  cudaDeviceSynchronize();
  const int count = counted->count;
  show(counted->data, count);
}

void holderIsCopiedByTheRuntime() {
  Span *span;
  cudaMallocManaged(&span, sizeof(Span));
  Span local = {};
  cudaMallocManaged(&local.data, BYTES);
  cudaMemcpy(span, &local, sizeof local, cudaMemcpyDefault);
  ramp(span->data, N);
  bySpan<<<1, N>>>(*span);
  byTable<<<1, N>>>(&span->data);
  cudaDeviceSynchronize();
  show(span->data, N);
}

struct Layer {
  virtual void forward() = 0;
  int *weights;
};
__global__ void train(Layer *layer) { layer->weights[threadIdx.x] += 2; }
struct Dense : Layer {
  void forward() override { train<<<1, width>>>(this); }
  int width = N;
};

void virtualMethodsOfTheHost() {
  void *memory;
  cudaMallocManaged(&memory, sizeof(Dense));
  Layer *layer = new (memory) Dense;
  cudaMallocManaged(&layer->weights, BYTES);
  ramp(layer->weights, N);
  layer->forward();
  cudaDeviceSynchronize();
  show(layer->weights, N);
}

int main(int argc, char **argv) {
  SCENARIO(temporaryStruct);
  SCENARIO(onlyOneFieldIsWritten); // at most 3072 bytes
  SCENARIO(aSiblingIsOnlyRead);
  SCENARIO(rowPointers);
  SCENARIO(rowsOfOneBlock);
  SCENARIO(longList); // at most 99 copies
  SCENARIO(kernelStoresPointers);
  SCENARIO(graphWithCycles);
  SCENARIO(basesAndPrivateFields);
  SCENARIO(pointerThatNoKernelFollows);
  SCENARIO(holderIsCopiedByTheRuntime);
  SCENARIO(virtualMethodsOfTheHost);
}
