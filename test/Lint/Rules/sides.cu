// RUN: not %memshift lint %s \
// RUN:   --rules=host-access-to-device-memory,host-memory-in-kernel \
// RUN:   --rules=copy-direction \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

struct Mesh {
  int count;
  float *points;
};
__device__ float table[8];
__constant__ float weights[8] = {1, 2};

__global__ void touch(float *p) { p[threadIdx.x] = 1; }
__global__ void touchMesh(const Mesh *mesh) { mesh->points[threadIdx.x] = 1; }
__global__ void touchCopy(Mesh mesh) { mesh.points[threadIdx.x] = 1; }
__global__ void touchIf(float *p, bool wanted) {
  if (wanted)
    *p = 1;
}

static float *make() {
  float *p;
  cudaMalloc(&p, 256);
  return p;
}
static float first(const float *p) { return *p; }

void hostAccess(const float *host) {
  float *a = make(), *b = make(), *c = make(), *d = make();
  for (int i = 0; i < 8; ++i)
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the host writes 'a'{{.*}}[host-access-to-device-memory]
    a[i] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the host writes 'b'{{.*}}[host-access-to-device-memory]
  memcpy(b, host, 16);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'c'{{.*}}[host-access-to-device-memory]
  std::fill(c, c + 8, 0.f);
  printf("%g", first(host));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the host reads{{.*}}[host-access-to-device-memory]
  printf("%g", first(d));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'table'{{.*}}[host-access-to-device-memory]
  printf("%g", table[1]);
}

void fieldOnDevice() {
  Mesh *mesh;
  cudaMalloc(&mesh, sizeof *mesh);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'mesh'{{.*}}[host-access-to-device-memory]
  cudaMalloc(&mesh->points, 256);
  float *p = nullptr;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}pointer's address{{.*}}[host-access-to-device-memory]
  cudaMalloc((void **)p, 256);
}

enum class Side { Host, Device };
static float get(const float *p, Side side) {
  float value;
  if (side == Side::Host)
    return *p;
  cudaMemcpy(&value, p, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

void dispatched(float *host) {
  float local[2] = {};
  printf("%g %g", get(make(), Side::Device), get(local, Side::Host));
  touchIf<<<1, 1>>>(local, false);
}

void hostMemory() {
  std::vector<float> values(8);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}pageable host memory{{.*}}[host-memory-in-kernel]
  touch<<<1, 8>>>(values.data());
  float *p = make();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p'{{.*}}[host-memory-in-kernel]
  touch<<<1, 1>>>((float *)&p);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the host's address{{.*}}[host-memory-in-kernel]
  touch<<<1, 8>>>(table);
  Mesh mesh{8, new float[8]}, *copy;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}pageable host memory{{.*}}[host-memory-in-kernel]
  touchCopy<<<1, 8>>>(mesh);
  cudaMalloc(&copy, sizeof mesh);
  cudaMemcpy(copy, &mesh, sizeof mesh, cudaMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}pageable host memory{{.*}}[host-memory-in-kernel]
  touchMesh<<<1, 8>>>(copy);
  cudaMemcpy(&copy->points, &p, sizeof p, cudaMemcpyHostToDevice);
  touchMesh<<<1, 8>>>(copy);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'&'{{.*}}[host-memory-in-kernel]
  cudaMemcpyToSymbol(&weights, values.data(), 32);
  cudaMemcpyToSymbol(weights, values.data(), 32);
}

void registered() {
  float *p = (float *)malloc(4096);
  cudaHostRegister(p, 4096, cudaHostRegisterMapped);
  touch<<<1, 8>>>(p);
}

static void upload(void *to, const void *from) {
  cudaMemcpy(to, from, 32, cudaMemcpyHostToDevice);
}

void directions() {
  float host[8] = {}, *p = make(), *pinned;
  upload(p, host);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the destination of this copy must be on the device{{.*}}[copy-direction]
  upload(host, p);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}the source{{.*}}[copy-direction]
  cudaMemcpy(p, host, 32, cudaMemcpyDeviceToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'p' is host{{.*}}[copy-direction]
  cudaMemcpy(&p, host, 8, cudaMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}this fill{{.*}}[copy-direction]
  cudaMemset(host, 0, 32);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}as a symbol{{.*}}[copy-direction]
  cudaMemcpy(table, host, 32, cudaMemcpyHostToDevice);
  cudaMallocHost(&pinned, 32);
  cudaMemcpy(pinned, host, 32, cudaMemcpyHostToDevice);
  cudaMemcpy(host, make(), 32, cudaMemcpyDefault);
}
