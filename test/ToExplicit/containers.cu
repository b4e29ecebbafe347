// Managed memory from `operator new` and from an allocator.
//
// RUN: %compare --spellings=default --expect=tracked %s | FileCheck %s

#include "Scenarios.h"
#include <algorithm>
#include <iterator>
#include <memory>
#include <new>
#include <numeric>
#include <vector>

// CHECK:      memshift::hostWrite(block);
// CHECK-NEXT: return block;
struct Managed {
  void *operator new(size_t bytes) {
    void *block;
    cudaMallocManaged(&block, bytes);
    return block;
  }
  void operator delete(void *block) { cudaFree(block); }
};

struct Account : Managed {
  explicit Account(int fee) : fee(fee) {}
  int fee;
  int balance = 50;
};
__global__ void charge(Account *account) { account->balance -= account->fee; }

void operatorNew() {
  const std::unique_ptr<Account> account(new Account(7));
  charge<<<1, 1>>>(account.get());
  cudaDeviceSynchronize();
  printf("%d\n", account->balance);
}

void placementNew() {
  void *block;
  cudaMallocManaged(&block, sizeof(Account)); // @converted
  for (int fee = 1; fee < 3; ++fee) {
    Account *account = ::new (block) Account(fee);
    charge<<<1, 1>>>(account);
    cudaDeviceSynchronize();
    printf("%d\n", account->balance);
  }
}

template <typename T> struct Allocator {
  using value_type = T;
  Allocator() = default;
  template <typename U> Allocator(const Allocator<U> &) {}
  T *allocate(size_t count) {
    T *cells;
    cudaMallocManaged(&cells, count * sizeof(T));
    return cells;
  }
  void deallocate(T *cells, size_t) { cudaFree(cells); }
  bool operator==(const Allocator &) const { return true; }
  bool operator!=(const Allocator &) const { return false; }
};
using Vector = std::vector<int, Allocator<int>>;

void onDevice(Vector &values) {
  bump<<<1, values.size()>>>(values.data());
  cudaDeviceSynchronize();
}

// CHECK:      memshift::hostWrite(values.data());
// CHECK-NEXT: values.push_back(i);
void growsBetweenLaunches() {
  Vector values;
  for (int i = 0; i < 20; ++i) {
    values.push_back(i);
    onDevice(values);
  }
  values.resize(N, 4);
  onDevice(values);
  values.insert(values.begin() + 2, 77);
  values.erase(values.begin());
  onDevice(values);
  show(values.data(), N);
}

void copiedAndMoved() {
  Vector first(N, 3);
  onDevice(first);
  Vector second = first;
  onDevice(second);
  first = second;
  onDevice(first);
  const Vector third = std::move(first);
  printf("%d %d %d\n", second.back(), third[5], third.at(9));
}

template <typename T> struct Hooked : Allocator<T> {
  template <typename U> struct rebind {
    using other = Hooked<U>;
  };
  template <typename U, typename... Parts>
  void construct(U *place, Parts &&...parts) {
    ::new (place) U(std::forward<Parts>(parts)...);
  }
  template <typename U> void destroy(U *place) { place->~U(); }
};

// CHECK-NOT:  memshift::{{.*}}place
// CHECK:      void allocatorConstructs() {
// CHECK:      memshift::hostWrite{{.*}};
// CHECK-NEXT: hooked.push_back(hooked[3]);
void allocatorConstructs() {
  std::vector<int, Hooked<int>> hooked(8, 2);
  bump<<<1, 8>>>(hooked.data());
  cudaDeviceSynchronize();
  hooked.push_back(hooked[3]);
  bump<<<1, 9>>>(hooked.data());
  cudaDeviceSynchronize();
  show(hooked.data(), 9);
}

template <typename... Rows> int secondsAfterBump(int *first, Rows *...rows) {
  bump<<<1, N>>>(first);
  cudaDeviceSynchronize();
  return (rows[1] + ...);
}

void pointersInAPack() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES); // @tracked
  cudaMallocManaged(&b, BYTES); // @tracked
  printf("%d\n", secondsAfterBump(a, a, b));
  printf("%d\n", secondsAfterBump(b, b));
}

struct Field {
  Vector values;
  explicit Field(int count) : values(count, 1) {}
};

void insideAClass() {
  Field field(N);
  onDevice(field.values);
  Field copy = field;
  onDevice(copy.values);
  show(copy.values.data(), N);
}

void iterators() {
  Vector values(N);
  std::iota(values.begin(), values.end(), 5);
  onDevice(values);
  std::reverse(values.begin(), values.end());
  onDevice(values);
  for (int &value : values)
    value %= 17;
  onDevice(values);
  for (const int value : values)
    printf("%d", value);
  onDevice(values);
  printf("%d\n", std::accumulate(values.begin(), values.end(), 0));
  onDevice(values);
  const std::vector<int> plain(values.begin(), values.end());
  show(plain.data(), N);
}

void iteratorsOfAlgorithms() {
  std::vector<int, Allocator<int>> cells(N, 3), others(N);
  bump<<<1, N>>>(cells.data());
  cudaDeviceSynchronize();
  printf("%d\n", *std::max_element(std::begin(cells), std::end(cells)));
  bump<<<1, N>>>(cells.data());
  cudaDeviceSynchronize();
  others.push_back(cells[1]);
  bump<<<1, N>>>(cells.data());
  cudaDeviceSynchronize();
  cells.erase(std::remove(cells.begin(), cells.end(), 6), cells.end());
  bump<<<1, N - 1>>>(cells.data());
  cudaDeviceSynchronize();
  std::copy(cells.begin(), cells.end(), std::back_inserter(others));
  bump<<<1, N>>>(others.data());
  cudaDeviceSynchronize();
  show(others.data(), others.size());
}

void frontOfAnInnerVector() {
  std::vector<std::vector<int, Allocator<int>>> rows(2);
  rows[1].resize(N);
  bump<<<1, N>>>(rows[1].data());
  cudaDeviceSynchronize();
  printf("%d\n", rows[1].back());
}

// CHECK: owner(cells, &memshift::release);
// CHECK: sharer(others, memshift::release);
void cudaFreeIsTheDeleter() {
  int *cells, *others;
  cudaMallocManaged(&cells, BYTES);
  cudaMallocManaged(&others, BYTES);
  std::unique_ptr<int[], decltype(&cudaFree)> owner(cells, &cudaFree);
  std::shared_ptr<int> sharer(others, cudaFree);
  owner[0] = 2;
  twice<<<1, N>>>(owner.get(), sharer.get());
  cudaDeviceSynchronize();
  show(sharer.get(), N);
}

struct Large : Managed {
  int time;
  int cells[4096];
};
__global__ void advance(Large *large) { large->cells[0] += large->time; }

void oneFieldOfALargeObject() {
  Large *large = new Large;
  for (int step = 0; step < 20; ++step) {
    large->time += step;
    advance<<<1, 1>>>(large);
    cudaDeviceSynchronize();
  }
  printf("%d\n", large->cells[0]);
}

int main(int argc, char **argv) {
  SCENARIO(operatorNew);
  SCENARIO(placementNew);
  SCENARIO(growsBetweenLaunches);
  SCENARIO(copiedAndMoved);
  SCENARIO(allocatorConstructs);
  SCENARIO(pointersInAPack);
  SCENARIO(insideAClass);
  SCENARIO(iterators);
  SCENARIO(iteratorsOfAlgorithms);
  SCENARIO(frontOfAnInnerVector);
  SCENARIO(cudaFreeIsTheDeleter);
  SCENARIO(oneFieldOfALargeObject); // at most 40000 bytes
}
