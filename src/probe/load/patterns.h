// The host and the kernels must agree on these patterns.
#pragma once

#if defined(__CUDA__)
#define GPUWHY_EVERYWHERE __attribute__((host, device, always_inline)) inline
#else
#define GPUWHY_EVERYWHERE inline
#endif

namespace gpuwhy::probe {

constexpr unsigned kBlockThreads = 256;
constexpr unsigned kTile = 128;  // each block computes a square of the product with this side

// The left matrix repeats its rows and the right one its columns, so the host needs few sums to know every element.
// The periods are primes, lest a tile that is put in the wrong place look right.
constexpr unsigned kRowPeriod = 61;
constexpr unsigned kColumnPeriod = 67;

// No two words of 16 GiB get the same value, so two addresses that reach one cell show.
GPUWHY_EVERYWHERE unsigned pattern_word(unsigned long long index, unsigned seed) {
  unsigned value = (static_cast<unsigned>(index) + static_cast<unsigned>(index >> 32) * 0x85EBCA6BU) * 0x9E3779B1U;
  value ^= value >> 15;
  return value ^ seed;
}

// From -3 to 4: exact in half precision, and every sum of products is exact in single.
GPUWHY_EVERYWHERE int left_element(unsigned row, unsigned k) {
  return static_cast<int>((pattern_word(k * kRowPeriod + row % kRowPeriod, 0) * 0x85EBCA6BU) >> 29) - 3;
}

GPUWHY_EVERYWHERE int right_element(unsigned k, unsigned column) {
  return static_cast<int>((pattern_word(k * kColumnPeriod + column % kColumnPeriod, 0) * 0xC2B2AE35U) >> 29) - 3;
}

}  // namespace gpuwhy::probe
