// Matrix products under load, each of them compared in full with the exact answer.
#include <ctime>

#include "probe/load/cublas_abi.h"
#include "probe/load/device.h"
#include "probe/load/patterns.h"

namespace gpuwhy::probe {
namespace {

using namespace cuda;

constexpr unsigned kLargestSide = 8192;
constexpr unsigned kNotANumber = 0xFFFFFFFF;
constexpr int kFirstMajorWithTensorCores = 7;

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// The first CUDA with code for Hopper, and for Blackwell. Any cuBLAS that is looked for has code for the earlier ones.
std::size_t first_cuda_for(int capability_major) {
  return capability_major >= 10 ? 12080 : capability_major == 9 ? 11080 : 0;
}

class Products {
 public:
  explicit Products(const LoadedDevice& gpu) : gpu_(gpu) {}

  bool prepare() {
    // Small GPUs get small matrices, as a display's watchdog ends a kernel that takes seconds.
    constexpr std::size_t kFreeBytesPerElement = 192;
    const std::size_t free = gpu_.free_bytes();
    while (side_ > kTile && elements() * kFreeBytesPerElement > free) side_ /= 2;
    static float answers[kRowPeriod][kColumnPeriod];
    for (unsigned k = 0; k < side_; ++k) {
      float rights[kColumnPeriod];
      for (unsigned column = 0; column < kColumnPeriod; ++column)
        rights[column] = static_cast<float>(right_element(k, column));
      for (unsigned row = 0; row < kRowPeriod; ++row) {
        const auto left = static_cast<float>(left_element(row, k));
        for (unsigned column = 0; column < kColumnPeriod; ++column) answers[row][column] += left * rights[column];
      }
    }
    const std::size_t bytes = elements() * sizeof(float);
    return free > 0 && gpu_.allocate(left_, bytes) && gpu_.allocate(right_, bytes) && gpu_.allocate(product_, bytes) &&
           gpu_.allocate(answers_, sizeof answers) &&
           gpu_.driver().require<MemcpyHtoD_v2>("cuMemcpyHtoD_v2", answers_, answers, sizeof answers);
  }

  // Says why not, if it cannot be used.
  bool start_cublas(const char* path) {
    say("call dlopen");
    void* library = dlopen(path, RTLD_NOW);
    if (library == nullptr) return skip(dlerror());
    // One that is older than the GPU would have the driver compile all its kernels, which takes many minutes.
    auto* cuda_of = reinterpret_cast<cublas::GetCudartVersion*>(dlsym(library, "cublasGetCudartVersion"));
    if (cuda_of != nullptr && cuda_of() < first_cuda_for(gpu_.attribute(kAttributeCapabilityMajor)))
      return skip("this cuBLAS is older than the GPU");
    auto* create = reinterpret_cast<cublas::Create*>(dlsym(library, "cublasCreate_v2"));
    gemm_ = reinterpret_cast<cublas::GemmEx*>(dlsym(library, "cublasGemmEx"));
    say("call cublasCreate_v2");
    if (create == nullptr || gemm_ == nullptr || create(&handle_) != 0) return skip("cuBLAS does not start");
    return (fill(true) && call_cublas(has_tensor_cores()) == 0) || skip("this cuBLAS refuses the GPU");
  }

  bool has_tensor_cores() const { return gpu_.attribute(kAttributeCapabilityMajor) >= kFirstMajorWithTensorCores; }

  bool run(const char* step, double seconds, bool by_cublas, bool as_halves) {
    say("step %s", step);
    if (!fill(as_halves)) return false;
    // The first product is the warm-up.
    const double end = now() + seconds;
    for (unsigned done = 0; done < 2 || now() < end; ++done) {
      say("step %s", step);
      // What is not computed stays a NaN, which equals no answer.
      if (!gpu_.driver().require<MemsetD32_v2>("cuMemsetD32_v2", product_, kNotANumber, elements()) ||
          !gpu_.start_watch() || !multiply(by_cublas, as_halves) || !gpu_.stop_watch() ||
          !gpu_.all_right("gpuwhy_count_exact", side_ * side_, "elements", product_, side_, answers_))
        return false;
      if (done > 0 && !gpu_.say_rate(2.0 * side_ * static_cast<double>(elements()))) return false;
    }
    say("passed");
    return true;
  }

 private:
  std::size_t elements() const { return std::size_t{side_} * side_; }

  static bool skip(const char* reason) {
    say("skipped %s", reason);
    return false;
  }

  bool fill(bool as_halves) const {
    return gpu_.launch("gpuwhy_fill_matrices", LoadedDevice::blocks_for(side_ * side_), left_, right_, side_,
                       as_halves ? 1U : 0U);
  }

  // cuBLAS reads by columns, to which our rows are the transposes: so the factors change places.
  int call_cublas(bool as_halves) const {
    const float one = 1;
    const float zero = 0;
    const int side = static_cast<int>(side_);
    const int type = as_halves ? cublas::kHalf : cublas::kFloat;
    const auto at = [](DevicePointer address) {
      return reinterpret_cast<void*>(address);
    };  // NOLINT(performance-no-int-to-ptr)
    say("call cublasGemmEx");
    return gemm_(handle_, cublas::kNotTransposed, cublas::kNotTransposed, side, side, side, &one, at(right_), type,
                 side, at(left_), type, side, &zero, at(product_), cublas::kFloat, side, cublas::kComputeInFloat,
                 cublas::kDefaultAlgorithm);
  }

  bool multiply(bool by_cublas, bool as_halves) const {
    if (!by_cublas)
      return gpu_.launch("gpuwhy_multiply", side_ / kTile * (side_ / kTile), left_, right_, product_, side_);
    const int status = call_cublas(as_halves);
    if (status != 0) say("raised cuBLAS status %d", status);
    return status == 0;
  }

  const LoadedDevice& gpu_;
  unsigned side_ = kLargestSide;
  DevicePointer left_ = 0;
  DevicePointer right_ = 0;
  DevicePointer product_ = 0;
  DevicePointer answers_ = 0;
  void* handle_ = nullptr;
  cublas::GemmEx* gemm_ = nullptr;
};

}  // namespace

void test_products(const LoadedDevice& gpu, double seconds, const char* cublas) {
  constexpr double kShortShare = 0.1;
  Products products(gpu);
  say("step built-in");
  if (!products.prepare()) return;
  say("step cublas");
  const bool has_cublas = cublas[0] != 0 && products.start_cublas(cublas);
  const bool on_tensor_cores = has_cublas && products.has_tensor_cores();
  say("loaded");
  // The fastest way gets most of the time, as it is the hardest on the GPU.
  const double brief = seconds * kShortShare;
  if (!products.run("built-in", has_cublas ? brief : seconds, false, false) || !has_cublas) return;
  if (!products.run("cublas", on_tensor_cores ? brief : seconds - brief, true, false) || !on_tensor_cores) return;
  products.run("tensor-cores", seconds - 2 * brief, true, true);
}

}  // namespace gpuwhy::probe
