#include "work.h"

class Words {
public:
  explicit Words(int size) : size_(size) {
    CHECK(cudaMallocManaged(&data_, size * sizeof(unsigned)));
  }
  Words(const Words &) = delete;
  ~Words() { cudaFree(data_); }

  int size() const { return size_; }
  unsigned &operator[](int i) { return data_[i]; }
  void transform() { scramble<<<blocksFor(size_), threads>>>(data_, size_); }

private:
  unsigned *data_;
  int size_;
};

int main() {
  Words words(count);
  unsigned result = 0;
  SteadyClock clock;
  for (int round = 0; round <= rounds; ++round) {
    for (int i = 0; i < words.size(); ++i)
      words[i] = (i + round) * 2654435761u;
    words.transform();
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < words.size(); ++i)
      result += words[i] ^ i;
    clock.endRound();
  }
  return clock.report(result);
}
