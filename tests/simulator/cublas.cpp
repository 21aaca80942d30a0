// cuBLAS's one call that gpuwhy makes, by the textbook: by columns, through copies to the host.
#include <dlfcn.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "probe/cuda_abi.h"
#include "probe/load/cublas_abi.h"

namespace {

using namespace gpuwhy::probe;

constexpr int kNotSupported = 15;

template <typename Function>
Function* driver(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

float from_half(std::uint16_t bits) {
  const float size =
      (bits & 0x7FFF) == 0 ? 0 : std::ldexp(1 + static_cast<float>(bits & 0x3FF) / 1024, (bits >> 10 & 31) - 15);
  return (bits & 0x8000) != 0 ? -size : size;
}

std::vector<float> fetch(const void* matrix, int type, std::size_t count) {
  std::vector<float> values(count);
  std::vector<std::uint16_t> halves(type == cublas::kHalf ? count : 0);
  driver<cuda::MemcpyDtoH_v2>("cuMemcpyDtoH_v2")(halves.empty() ? static_cast<void*>(values.data()) : halves.data(),
                                                 reinterpret_cast<cuda::DevicePointer>(matrix),
                                                 count * (halves.empty() ? 4 : 2));
  for (std::size_t i = 0; i < halves.size(); ++i) values[i] = from_half(halves[i]);
  return values;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" cublas::Create cublasCreate_v2;
extern "C" cublas::GemmEx cublasGemmEx;
extern "C" cublas::GetCudartVersion cublasGetCudartVersion;

unsigned long cublasGetCudartVersion() {
  const char* version = std::getenv("SIMULATED_CUDART_VERSION");
  return std::strtoul(version == nullptr ? "12090" : version, nullptr, 10);
}

int cublasCreate_v2(void** /*handle*/) { return 0; }

int cublasGemmEx(void* /*handle*/, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
                 const void* a, int a_type, int a_pitch, const void* b, int b_type, int b_pitch, const void* beta,
                 void* c, int c_type, int c_pitch, int compute_type, int /*algorithm*/) {
  if (transpose_a != 0 || transpose_b != 0 || c_type != cublas::kFloat || compute_type != cublas::kComputeInFloat ||
      *static_cast<const float*>(alpha) != 1 || *static_cast<const float*>(beta) != 0)
    return kNotSupported;
  const auto left = fetch(a, a_type, static_cast<std::size_t>(a_pitch) * k);
  const auto right = fetch(b, b_type, static_cast<std::size_t>(b_pitch) * n);
  std::vector<float> product(static_cast<std::size_t>(c_pitch) * n);
  for (int column = 0; column < n; ++column) {
    for (int depth = 0; depth < k; ++depth) {
      for (int row = 0; row < m; ++row)
        product[column * c_pitch + row] += left[depth * a_pitch + row] * right[column * b_pitch + depth];
    }
  }
  return driver<cuda::MemcpyHtoD_v2>("cuMemcpyHtoD_v2")(reinterpret_cast<cuda::DevicePointer>(c), product.data(),
                                                        product.size() * sizeof(float));
}
// NOLINTEND(readability-identifier-naming)
