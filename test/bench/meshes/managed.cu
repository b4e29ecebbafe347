#include "work.h"

struct Mesh {
  unsigned *vertices;
  unsigned speed;
};

static __global__ void move(const Mesh *meshes) {
  const Mesh &mesh = meshes[blockIdx.x];
  mesh.vertices[threadIdx.x] += mesh.speed;
}

int main() {
  Mesh *meshes;
  CHECK(cudaMallocManaged(&meshes, meshCount * sizeof(Mesh)));
  for (int m = 0; m < meshCount; ++m) {
    CHECK(
        cudaMallocManaged(&meshes[m].vertices, vertexCount * sizeof(unsigned)));
    fillWords(meshes[m].vertices, vertexCount, m);
    meshes[m].speed = 1;
  }
  SteadyClock clock;
  for (int frame = 0; frame <= frames; ++frame) {
    meshes[editedIn(frame)].speed = frame;
    move<<<meshCount, vertexCount>>>(meshes);
    CHECK(cudaDeviceSynchronize());
    clock.endRound();
  }
  unsigned result = 0;
  for (int m = 0; m < meshCount; ++m)
    result += sumWords(meshes[m].vertices, vertexCount);
  return clock.report(result);
}
