// Pointers that the runtime could not find, or could not translate.
//
// RUN: %compare --spellings=default --expect=refused %s | FileCheck %s

#include "Scenarios.h"
#include <stdint.h>

union Either {
  int *data;
  long bits;
};
__global__ void byUnion(Either either) { either.data[threadIdx.x] += 1; }

// CHECK-DAG: 'inUnion' stays managed: it reaches the device inside a union
void pointerInUnion() {
  int *inUnion;
  cudaMallocManaged(&inUnion, BYTES);
  byUnion<<<1, N>>>(Either{inUnion});
  cudaDeviceSynchronize();
  show(inUnion, N);
}

__global__ void byInteger(uintptr_t *bits) { ((int *)*bits)[threadIdx.x] += 1; }

// CHECK-DAG: 'inInteger' stays managed: it is converted to an integer
void pointerInInteger() {
  int *inInteger;
  cudaMallocManaged(&inInteger, BYTES);
  uintptr_t *bits;
  cudaMallocManaged(&bits, sizeof *bits); // @any
  *bits = (uintptr_t)inInteger;
  byInteger<<<1, N>>>(bits);
  cudaDeviceSynchronize();
  show(inInteger, N);
}

struct Named {};
struct Shape : virtual Named {
  int *data;
};
__global__ void byShape(Shape *shape) { shape->data[threadIdx.x] += 1; }

// CHECK-DAG: 'inShape' stays managed: {{.*}}'Shape', which has a virtual base
void objectWithAVirtualBase() {
  Shape *shape;
  cudaMallocManaged(&shape, sizeof(Shape)); // @any
  int *inShape;
  cudaMallocManaged(&inShape, BYTES);
  shape->data = inShape;
  byShape<<<1, N>>>(shape);
  cudaDeviceSynchronize();
  show(inShape, N);
}

__global__ void byVoid(void *rows) { (*(int **)rows)[threadIdx.x] += 1; }

// CHECK-DAG: 'untyped' stays managed: {{.*}}whose type does not show the pointer
void holderWithNoType() {
  void *rows;
  cudaMallocManaged(&rows, sizeof(int *)); // @any
  int *untyped;
  cudaMallocManaged(&untyped, BYTES);
  *(int **)rows = untyped;
  byVoid<<<1, N>>>(rows);
  cudaDeviceSynchronize();
  show(untyped, N);
}

__global__ void byTable(int **rows) { rows[0][threadIdx.x] += 1; }

// CHECK-DAG: 'arena' stays managed:
void tableAndRowsInOneBlock() {
  int **arena;
  cudaMallocManaged(&arena, sizeof(int *) + BYTES);
  arena[0] = (int *)(arena + 1);
  byTable<<<1, N>>>(arena);
  cudaDeviceSynchronize();
  show(arena[0], N);
}

// CHECK-DAG: 'held' stays managed: it is held by 'holder', which stays managed
void holderStaysManaged() {
  int **holder;
  cudaMallocManaged(&holder, 2 * sizeof(int *));
  int *held;
  cudaMallocManaged(&held, BYTES);
  holder[0] = held;
  cudaMemPrefetchAsync(holder, opaque(8), cudaCpuDeviceId);
  byTable<<<1, N>>>(holder);
  cudaDeviceSynchronize();
  show(held, N);
}

// CHECK-DAG: 'pinned' stays managed: {{.*}}not managed [pointer-in-memory]
void tableInPinnedMemory() {
  int *pinned;
  cudaMallocManaged(&pinned, BYTES);
  int **table;
  cudaMallocHost(&table, sizeof(int *));
  table[0] = pinned;
  byTable<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(pinned, N);
}

void tableInDeviceMemory() {
  int *row;
  cudaMallocManaged(&row, BYTES);
  int **table;
  cudaMalloc(&table, sizeof(int *));
  cudaMemcpy(table, &row, sizeof row, cudaMemcpyHostToDevice);
  byTable<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(row, N);
}

struct Rows {
  int count;
  int *row[1];
};
__global__ void byRows(Rows *rows) {
  rows->row[rows->count - 1][threadIdx.x] += 1;
}

// CHECK-DAG: 'third' stays managed: {{.*}}'Rows', whose objects have no fixed size
void tableIsLongerThanDeclared() {
  Rows *rows;
  cudaMallocManaged(&rows, sizeof(Rows) + 2 * sizeof(int *)); // @any
  int *third;
  cudaMallocManaged(&third, BYTES);
  rows->count = 3;
  rows->row[rows->count - 1] = third;
  byRows<<<1, N>>>(rows);
  cudaDeviceSynchronize();
  show(third, N);
}

template <int Count> struct Fixed {
  int *row[Count];
};
__global__ void byFixed(Fixed<1> rows) { rows.row[0][threadIdx.x] += 1; }

void boundIsATemplateArgument() {
  int *only;
  cudaMallocManaged(&only, BYTES); // @converted
  Fixed<1> rows;
  rows.row[0] = only;
  byFixed<<<1, N>>>(rows);
  cudaDeviceSynchronize();
  show(only, N);
}

struct Packet {
  int count;
  int data[1];
};
__global__ void byPacket(Packet *packet) { packet->data[threadIdx.x] += 1; }

void numbersAreLongerThanDeclared() {
  Packet *packet;
  cudaMallocManaged(&packet, sizeof(Packet) + opaque(BYTES)); // @converted
  for (int i = 0; i < N; ++i)
    packet->data[i] = i;
  for (int turn = 1; turn < 3; ++turn) {
    byPacket<<<1, N>>>(packet);
    cudaDeviceSynchronize();
    printf("%d\n", packet->data[N - turn]);
    packet->data[N / 2 + turn] = 0;
  }
  show(packet->data, N);
}

int main(int argc, char **argv) {
  SCENARIO(pointerInUnion);
  SCENARIO(pointerInInteger);
  SCENARIO(objectWithAVirtualBase);
  SCENARIO(holderWithNoType);
  SCENARIO(tableAndRowsInOneBlock);
  SCENARIO(holderStaysManaged);
  SCENARIO(tableInPinnedMemory);
  SCENARIO(tableInDeviceMemory);
  SCENARIO(tableIsLongerThanDeclared);
  SCENARIO(boundIsATemplateArgument);
  SCENARIO(numbersAreLongerThanDeclared);
}
