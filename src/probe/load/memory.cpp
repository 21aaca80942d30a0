// Patterns over most of the free memory. All is written before any is read, so that a write to the wrong place shows.
#include <initializer_list>

#include "probe/load/device.h"

namespace gpuwhy::probe {

void test_memory(const LoadedDevice& gpu, bool is_shared) {
  constexpr unsigned kPieces = 256;
  constexpr std::size_t kGrain = 64 << 10;
  say("step memory");
  // An integrated GPU's memory is the host's, and another user may need more at any moment.
  const bool must_spare = is_shared || gpu.attribute(cuda::kAttributeIntegrated) != 0;
  const std::size_t wanted = must_spare ? gpu.free_bytes() / 4 : gpu.free_bytes() / 10 * 9;
  // The driver hands out large allocations in steps of 2 MiB.
  const std::size_t grain = wanted / kPieces >= 2 * kMebibyte ? 2 * kMebibyte : kGrain;
  const std::size_t bytes = wanted / kPieces < grain ? grain : wanted / kPieces / grain * grain;
  cuda::DevicePointer pieces[kPieces] = {};
  unsigned count = 0;
  while (count < kPieces && (count + 1) * bytes <= wanted &&
         gpu.driver().call<cuda::MemAlloc_v2>("cuMemAlloc_v2", &pieces[count], bytes) == 0)
    ++count;
  if (count == 0) return say("skipped no memory could be allocated");

  bool is_sound = true;
  // Each pair sets every bit both ways.
  for (const unsigned seed : {0U, ~0U, 0x55555555U, 0xAAAAAAAAU}) {
    say("step memory");
    for (unsigned i = 0; is_sound && i < count; ++i)
      is_sound = gpu.fill(pieces[i], bytes, seed, i * (bytes / sizeof(unsigned)));
    for (unsigned i = 0; is_sound && i < count; ++i)
      is_sound = gpu.holds(pieces[i], bytes, seed, i * (bytes / sizeof(unsigned)));
  }
  say("rate %zu", count * bytes);
  if (is_sound) say("passed");
  for (unsigned i = 0; i < count; ++i) gpu.release(pieces[i]);
}

}  // namespace gpuwhy::probe
