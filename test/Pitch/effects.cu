// A pitch is read and stored apart from its pointer, so no effect may come
// between the two, or happen for both.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h | FileCheck %s

#include "Grid.h"
#include <stddef.h>
#include <thread>
#include <utility>

const int Narrow = opaque(70), Wide = opaque(200), Rows = opaque(5);

int host[1000];

int turn;
int advance() { return turn++ % 2; }

__global__ void callInArgumentFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void callInArgument() {
  int *planes[2];
  cudaMalloc(&planes[0], Narrow * Rows * sizeof(int)); // @refused
  cudaMalloc(&planes[1], Wide * Rows * sizeof(int));   // @refused
  callInArgumentFill<<<TILES(Narrow, Rows), TILE>>>(planes[0], Narrow, Rows);
  callInArgumentFill<<<TILES(Wide, Rows), TILE>>>(planes[1], Wide, Rows);
  callInArgumentFill<<<TILES(Narrow, Rows), TILE>>>(planes[advance()], Narrow,
                                                    Rows);
  printf("%d\n", turn);
}

__global__ void storeInArgumentFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void storeInArgument() {
  int *a, *b, *last;
  cudaMalloc(&a, Narrow * Rows * sizeof(int)); // @refused
  cudaMalloc(&b, Wide * Rows * sizeof(int));   // @refused
  storeInArgumentFill<<<TILES(Narrow, Rows), TILE>>>(a, Narrow, Rows);
  storeInArgumentFill<<<TILES(Wide, Rows), TILE>>>(b, Wide, Rows);
  storeInArgumentFill<<<TILES(Wide, Rows), TILE>>>(last = b, Wide, Rows);
  cudaMemcpy(host, last, Wide * Rows * sizeof(int), cudaMemcpyDeviceToHost);
}

__global__ void laterDeclaratorFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void laterDeclarator() {
  int *planes[2], k = opaque(0);
  cudaMalloc(&planes[0], Narrow * Rows * sizeof(int)); // @refused
  cudaMalloc(&planes[1], Wide * Rows * sizeof(int));   // @refused
  laterDeclaratorFill<<<TILES(Narrow, Rows), TILE>>>(planes[0], Narrow, Rows);
  laterDeclaratorFill<<<TILES(Wide, Rows), TILE>>>(planes[1], Wide, Rows);
  int *first = planes[k], next = ++k;
  printf("%d\n", next);
  cudaMemcpy(host, first, Narrow * Rows * sizeof(int), cudaMemcpyDeviceToHost);
}

__global__ void laterStoreFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void laterStore() {
  int *planes[2], *first, k = opaque(0);
  cudaMalloc(&planes[0], Narrow * Rows * sizeof(int)); // @refused
  cudaMalloc(&planes[1], Wide * Rows * sizeof(int));   // @refused
  laterStoreFill<<<TILES(Narrow, Rows), TILE>>>(planes[0], Narrow, Rows);
  laterStoreFill<<<TILES(Wide, Rows), TILE>>>(planes[1], Wide, Rows);
  first = planes[k], k = 1;
  cudaMemcpy(host, first, Narrow * Rows * sizeof(int), cudaMemcpyDeviceToHost);
}

struct Pair {
  int *cells;
  bool isSet;
};

__global__ void laterInListFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void laterInList() {
  int *a, *b;
  cudaMalloc(&a, Narrow * Rows * sizeof(int)); // @refused
  cudaMalloc(&b, Wide * Rows * sizeof(int));   // @refused
  laterInListFill<<<TILES(Narrow, Rows), TILE>>>(a, Narrow, Rows);
  laterInListFill<<<TILES(Wide, Rows), TILE>>>(b, Wide, Rows);
  int *current = a;
  Pair pair = {current, (current = b) != nullptr};
  cudaMemcpy(host, pair.cells, Narrow * Rows * sizeof(int),
             cudaMemcpyDeviceToHost);
}

__global__ void partOfRecordFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

struct Image {
  int *pixels;
  int serial;
};

void partOfRecord() {
  Image a, b;
  cudaMalloc(&a.pixels, Narrow * Rows * sizeof(int)); // @refused
  partOfRecordFill<<<TILES(Narrow, Rows), TILE>>>(a.pixels, Narrow, Rows);
  memcpy(&b, &a, offsetof(Image, serial));
  cudaMemcpy(host, b.pixels, Narrow * Rows * sizeof(int),
             cudaMemcpyDeviceToHost);
}

__global__ void twoSwapsFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void twoSwaps() {
  int *a, *b, *c = nullptr;
  cudaMalloc(&a, Narrow * Rows * sizeof(int)); // @refused
  cudaMalloc(&b, Wide * Rows * sizeof(int));   // @refused
  twoSwapsFill<<<TILES(Narrow, Rows), TILE>>>(a, Narrow, Rows);
  twoSwapsFill<<<TILES(Wide, Rows), TILE>>>(b, Wide, Rows);
  std::swap(a, b), std::swap(b, c);
  cudaMemcpy(host, c, Narrow * Rows * sizeof(int), cudaMemcpyDeviceToHost);
}

__global__ void indexReadsTargetFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y + w;
}

void indexReadsTarget() {
  int *planes[2];
  cudaMalloc(&planes[0], Narrow * Rows * sizeof(int)); // @converted
  cudaMalloc(&planes[1], Wide * Rows * sizeof(int));   // @converted
  indexReadsTargetFill<<<TILES(Narrow, Rows), TILE>>>(planes[0], Narrow, Rows);
  indexReadsTargetFill<<<TILES(Wide, Rows), TILE>>>(planes[1], Wide, Rows);
  int *current = planes[0];
  current = planes[current == planes[0]];
  cudaMemcpy(host, current, Wide * Rows * sizeof(int), cudaMemcpyDeviceToHost);
}

// CHECK: static thread_local size_t own_
thread_local int *own;

__global__ void ownFill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y;
}

void makeOwn(int w) {
  cudaMalloc(&own, w * Rows * sizeof(int)); // @converted
  ownFill<<<TILES(w, Rows), TILE>>>(own, w, Rows);
}

void perThread() {
  makeOwn(Narrow);
  std::thread([] { makeOwn(Wide); }).join();
  cudaMemcpy(host, own, Narrow * Rows * sizeof(int), cudaMemcpyDeviceToHost);
}

int main(int argc, char **argv) {
  SCENARIO(callInArgument);
  SCENARIO(storeInArgument);
  SCENARIO(laterDeclarator);
  SCENARIO(laterStore);
  SCENARIO(laterInList);
  SCENARIO(partOfRecord);
  SCENARIO(twoSwaps);
  SCENARIO(indexReadsTarget);
  SCENARIO(perThread);
  show(std::vector<int>(host, host + 1000));
}
