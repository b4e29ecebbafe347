#include "../Twin.h"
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
  const int total = meshCount * vertexCount;
  unsigned *vertices = hostArray<unsigned>(total);
  unsigned *d_vertices = deviceArray<unsigned>(total);
  Mesh *meshes = hostArray<Mesh>(meshCount);
  Mesh *d_meshes = deviceArray<Mesh>(meshCount);
  for (int m = 0; m < meshCount; ++m) {
    fillWords(vertices + m * vertexCount, vertexCount, m);
    meshes[m] = {d_vertices + m * vertexCount, 1};
  }
  upload(d_vertices, vertices, total);
  upload(d_meshes, meshes, meshCount);
  SteadyClock clock;
  for (int frame = 0; frame <= frames; ++frame) {
    const int m = editedIn(frame);
    meshes[m].speed = frame;
    uploadOn(nullptr, &d_meshes[m].speed, &meshes[m].speed, 1);
    move<<<meshCount, vertexCount>>>(d_meshes);
    CHECK(cudaDeviceSynchronize());
    clock.endRound();
  }
  download(vertices, d_vertices, total);
  unsigned result = 0;
  for (int m = 0; m < meshCount; ++m)
    result += sumWords(vertices + m * vertexCount, vertexCount);
  return clock.report(result);
}
