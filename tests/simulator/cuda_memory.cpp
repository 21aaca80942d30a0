// libcuda: memory and copies.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "simulator/codes.h"
#include "simulator/cuda_context.h"
#include "simulator/exports.h"
#include "simulator/faults.h"

namespace gpuwhy::simulator {
namespace {

// The host backs all that is allocated, so little is on offer, however large the GPU says it is.
constexpr std::size_t kUsableBytes = 4 * kMebibyte;
constexpr std::size_t kPage = 4096;
// Not a host address, so a caller that dereferences a device pointer crashes as it would on a real driver.
cuda::DevicePointer next_address = 0xdead00000000000;

std::size_t free_bytes(const Context& context) {
  std::size_t free = kUsableBytes;
  for (const auto& [address, buffer] : context.buffers) free -= buffer.size;
  return free;
}

int copy_bytes(const char* call, void* to, const void* from, std::size_t bytes, double bytes_per_second) {
  if (to == nullptr || from == nullptr) return kCudaInvalidValue;
  std::memcpy(to, from, bytes);
  corrupt_if_told(call, to, bytes);
  current_context().seconds += static_cast<double>(bytes) / bytes_per_second;
  return kSuccess;
}

double link_speed() {
  const Gpu& gpu = *current_context().gpu;
  return 0.2e9 * gpu.link_width * (1U << (gpu.link_generation - 1));
}

}  // namespace

extern "C" {

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  if (const int error = enter_context(__func__)) return error;
  *free = free_bytes(current_context());
  *total = current_context().gpu->total_mib * kMebibyte;
  return kSuccess;
}

int cuMemAlloc_v2(cuda::DevicePointer* address, std::size_t bytes) {
  if (const int error = enter_context(__func__)) return error;
  Context& context = current_context();
  if (bytes == 0) return kCudaInvalidValue;
  if (bytes > free_bytes(context)) return kCudaOutOfMemory;
  auto* memory = static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  // In the last quarter of the memory, which only a test of most of it reaches, two pages are one.
  if (free_bytes(context) < kUsableBytes / 4 && bytes >= 2 * kPage &&
      is_told("stuck_address_line", __func__, context.gpu))
    mremap(memory, 0, kPage, MREMAP_MAYMOVE | MREMAP_FIXED, memory + kPage);
  *address = next_address;
  next_address += bytes;
  context.buffers[*address] = {memory, bytes};
  return kSuccess;
}

int cuMemFree_v2(cuda::DevicePointer address) {
  if (const int error = enter_context(__func__)) return error;
  const auto entry = current_context().buffers.extract(address);
  return !entry.empty() && munmap(entry.mapped().bytes, entry.mapped().size) == 0 ? kSuccess : kCudaInvalidValue;
}

int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  if (const int error = enter_context(__func__)) return error;
  *memory = std::malloc(bytes);
  return kSuccess;
}

int cuMemFreeHost(void* memory) {
  std::free(memory);
  return enter_context(__func__);
}

int cuMemsetD32_v2(cuda::DevicePointer address, unsigned value, std::size_t count) {
  if (const int error = enter_context(__func__)) return error;
  auto* words = reinterpret_cast<unsigned*>(current_context().buffer_at(address, count * sizeof value));
  if (words == nullptr) return kCudaInvalidValue;
  std::fill_n(words, count, value);
  return kSuccess;
}

int cuMemcpyHtoD_v2(cuda::DevicePointer to, const void* from, std::size_t bytes) {
  if (const int error = enter_context(__func__)) return error;
  return copy_bytes(__func__, current_context().buffer_at(to, bytes), from, bytes, link_speed());
}

int cuMemcpyDtoH_v2(void* to, cuda::DevicePointer from, std::size_t bytes) {
  if (const int error = enter_context(__func__)) return error;
  return copy_bytes(__func__, to, current_context().buffer_at(from, bytes), bytes, link_speed());
}

int cuMemcpyHtoDAsync_v2(cuda::DevicePointer to, const void* from, std::size_t bytes, cuda::Handle /*stream*/) {
  if (const int error = enter_context(__func__)) return error;
  return copy_bytes(__func__, current_context().buffer_at(to, bytes), from, bytes, link_speed());
}

int cuMemcpyDtoHAsync_v2(void* to, cuda::DevicePointer from, std::size_t bytes, cuda::Handle /*stream*/) {
  if (const int error = enter_context(__func__)) return error;
  return copy_bytes(__func__, to, current_context().buffer_at(from, bytes), bytes, link_speed());
}

int cuMemcpyDtoDAsync_v2(cuda::DevicePointer to, cuda::DevicePointer from, std::size_t bytes, cuda::Handle /*stream*/) {
  if (const int error = enter_context(__func__)) return error;
  const Context& context = current_context();
  // Three quarters of the peak, halved as each byte is both read and written.
  const double speed = context.gpu->memory_clock_khz * 1e3 * 2 * context.gpu->memory_bus_bits / 8 * 0.375 *
                       context.gpu->memory_speed_percent / 100;
  return copy_bytes(__func__, context.buffer_at(to, bytes), context.buffer_at(from, bytes), bytes, speed);
}

int cuMemcpyPeerAsync(cuda::DevicePointer to, cuda::Handle to_context, cuda::DevicePointer from,
                      cuda::Handle from_context, std::size_t bytes, cuda::Handle /*stream*/) {
  if (const int error = enter_context(__func__)) return error;
  return copy_bytes(__func__, static_cast<Context*>(to_context)->buffer_at(to, bytes),
                    static_cast<Context*>(from_context)->buffer_at(from, bytes), bytes, link_speed());
}

}  // extern "C"
}  // namespace gpuwhy::simulator
