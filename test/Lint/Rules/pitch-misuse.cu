// RUN: not %memshift lint --rules=pitch-misuse %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

__global__ void fill(float *cells, float3 *colours, size_t pitch,
                     size_t colourPitch, int w) {
  const int x = threadIdx.x, y = blockIdx.x;
  ((float *)((char *)cells + y * pitch))[x] = 1;
  cells[y * (pitch / sizeof(float)) + x] = 2;
  cells[x] = 3;
  // CHECK: [[@LINE+1]]:3: warning: this steps the rows of a pitched array by their width
  cells[y * w + x] = 4;
  // CHECK: [[@LINE+1]]:3: warning: the pitch is divided by the size of an element
  colours[y * (colourPitch / sizeof(float3)) + x].x = 5;
  // CHECK: [[@LINE+1]]:3: warning: the pitch is in bytes, but this counts it in elements
  cells[y * pitch + x] = 6;
}

__global__ void fillRows(float *cells, size_t stride) {
  cells[blockIdx.x * stride + threadIdx.x] = 1;
}

void slices(float *host, int w, int h) {
  float *cells;
  size_t pitch;
  cudaMallocPitch(&cells, &pitch, w * sizeof(float), 2 * h);
  // CHECK: [[@LINE+1]]:3: warning: the pitch is in bytes
  cudaMemset2D(cells + h * pitch, pitch, 0, w * sizeof(float), h);
  const bool isDense = pitch == w * sizeof(float);
  if (!isDense)
    return;
  cudaMemcpy(host, cells, w * h * sizeof(float), cudaMemcpyDeviceToHost);
}

void unpadded(int h) {
  float *cells;
  size_t pitch;
  cudaMallocPitch(&cells, &pitch, 256 * sizeof(float), h);
  cudaMemset(cells, 0, 256 * h * sizeof(float));
}

void inElements(int w, int h) {
  float *cells;
  size_t stride;
  cudaMallocPitch(&cells, &stride, w * sizeof(float), h);
  stride /= sizeof(float);
  fillRows<<<h, w>>>(cells, stride);
}

int main(int w, char **arguments) {
  const int h = arguments[0][0];
  float *cells, *host = new float[w * h];
  float3 *colours;
  size_t pitch, colourPitch;
  cudaMallocPitch(&cells, &pitch, w * sizeof(float), h);
  cudaMallocPitch(&colours, &colourPitch, w * sizeof(float3), h);
  fill<<<h, w>>>(cells, colours, pitch, colourPitch, w);
  cudaMemset(cells, 0, pitch * h);
  cudaMemcpy(host, cells, w * sizeof(float), cudaMemcpyDeviceToHost);
  // CHECK: [[@LINE+1]]:3: warning: this copy or fill takes a pitched array to be dense
  cudaMemcpy(host, cells, w * h * sizeof(float), cudaMemcpyDeviceToHost);
  // CHECK: [[@LINE+1]]:3: warning: this copy or fill takes a pitched array to be dense
  cudaMemcpy(host, cells, 2 * w * sizeof(float), cudaMemcpyDeviceToHost);
  if (pitch == w * sizeof(float))
    cudaMemset(cells, 0, w * h * sizeof(float));
}
