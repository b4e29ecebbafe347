// Threads may share a buffer, unless one may use it on the host while another
// gives it to the device.
//
// RUN: %compare --spellings=default --expect=converted %s | FileCheck %s

#include "Scenarios.h"
#include <future>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <vector>

// CHECK-DAG: 'contested' stays managed: it is used on both sides by threads
// CHECK-DAG: 'hidden' stays managed: it is passed to 'async'
// CHECK-DAG: 'unjoined' stays managed: it is used on both sides by threads

void *work(void *values) {
  ((int *)values)[0] = 4;
  bump<<<1, N>>>((int *)values);
  cudaDeviceSynchronize();
  return nullptr;
}

void oneThread() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  pthread_t thread;
  pthread_create(&thread, nullptr, work, a);
  pthread_join(thread, nullptr);
  show(a, N);
}

void fillPart(int *values, int part) { ramp(values + part * (N / 4), N / 4); }

void threadsOnTheHost() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  std::vector<std::thread> threads;
  for (int part = 0; part < 3; ++part)
    threads.emplace_back(fillPart, a, part);
  for (std::thread &thread : threads)
    thread.join();
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void eachHasItsOwn() {
  int results[2];
  std::mutex device;
  auto body = [&results, &device](int index) {
    const std::lock_guard<std::mutex> alone(device);
    int *own;
    cudaMallocManaged(&own, BYTES);
    ramp(own, N);
    bump<<<1, N>>>(own);
    cudaDeviceSynchronize();
    results[index] = own[index + 5];
    cudaFree(own);
  };
  std::thread first(body, 0), second(body, 1);
  first.join();
  second.join();
  show(results, 2);
}

void bothSidesAtOnce() {
  int *contested;
  cudaMallocManaged(&contested, 2 * BYTES); // @refused
  std::thread filler([=] { ramp(contested + N, N); });
  bump<<<1, N>>>(contested);
  cudaDeviceSynchronize();
  filler.join();
  show(contested, 2 * N);
}

std::thread start(int *values) {
  return std::thread([=] { values[N] = 6; });
}

void joinedElsewhere() {
  int *unjoined;
  cudaMallocManaged(&unjoined, 2 * BYTES); // @refused
  std::thread filler = start(unjoined);
  bump<<<1, N>>>(unjoined);
  cudaDeviceSynchronize();
  filler.join();
  show(unjoined, N + 1);
}

void anotherIsJoinedFirst() {
  int *a;
  cudaMallocManaged(&a, 2 * BYTES); // @refused
  std::thread logger([] {});
  std::thread filler([=] { ramp(a + N, N); });
  logger.join();
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  filler.join();
  show(a, 2 * N);
}

struct Pipeline {
  std::thread last{[] {}};
  void step(int *pipelined) {
    std::thread next([=] { ramp(pipelined + N, N); });
    last.join();
    bump<<<1, N>>>(pipelined);
    cudaDeviceSynchronize();
    last = std::move(next);
  }
};

void anOlderIsJoinedInstead() {
  int *a;
  cudaMallocManaged(&a, 2 * BYTES); // @refused
  Pipeline pipeline;
  pipeline.step(a);
  pipeline.last.join();
  show(a, 2 * N);
}

struct Worker {
  int *values;
  void run(int first) {
    values[0] = first;
    bump<<<1, N>>>(values);
    cudaDeviceSynchronize();
  }
};

void runsAMethod() {
  Worker worker;
  cudaMallocManaged(&worker.values, BYTES);
  std::thread thread(&Worker::run, &worker, 9);
  thread.join();
  show(worker.values, N);
}

void throughAFuture() {
  int *hidden;
  cudaMallocManaged(&hidden, BYTES); // @refused
  bump<<<1, N>>>(hidden);
  cudaDeviceSynchronize();
  printf("%d\n", std::async([hidden] { return hidden[1]; }).get());
}

// Those that use both sides at once are not run: they would abort, now and
// then, on a device without concurrent access.
int main(int argc, char **argv) {
  SCENARIO(oneThread);
  SCENARIO(threadsOnTheHost);
  SCENARIO(eachHasItsOwn);
  SCENARIO(runsAMethod);
  SCENARIO(throughAFuture);
}
