// A library has no 'main', so lint says what it could not trace.
//
// RUN: not %memshift lint --rules=unprefetched-launch %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: %memshift lint --rules=unprefetched-launch --min-bytes=2M %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=QUIET

// CHECK: note: these files have no 'main', {{.*}} including 2 pointers
// QUIET: note: 'image->pixels' cannot be traced to an allocation
// QUIET: no findings

struct Image {
  float *pixels;
};

__global__ void invert(float *pixels) { pixels[threadIdx.x] *= -1; }

void create(Image *image) { cudaMallocManaged(&image->pixels, 1 << 20); }

void cold(Image *image) {
  // CHECK: [[@LINE+1]]:3: warning: the device faults in 'image->pixels' if a caller
  invert<<<1, 256>>>(image->pixels);
}

static void send(float *pixels) { cudaMemPrefetchAsync(pixels, 1 << 20, 0); }

void warm(Image *image) {
  send(image->pixels);
  invert<<<1, 256>>>(image->pixels);
}
