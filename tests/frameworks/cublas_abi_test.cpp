// The probe's view of cuBLAS, against NVIDIA's header.
#include <cublas_v2.h>

#include "abi/same_abi.h"
#include "probe/load/cublas_abi.h"

namespace gpuwhy::abi {

using namespace probe;

GPUWHY_SAME_CALL(cublasCreate_v2, cublas::Create)

// The header also has an overload for C++, which takes the older type in the place of this one.
using Theirs = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                              const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                              cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
[[maybe_unused]] Theirs* const kGemm = cublasGemmEx;
static_assert(kSameCall<cublas::GemmEx, Theirs>);

GPUWHY_SAME_VALUE(cublas::kNotTransposed, CUBLAS_OP_N);
GPUWHY_SAME_VALUE(cublas::kFloat, CUDA_R_32F);
GPUWHY_SAME_VALUE(cublas::kHalf, CUDA_R_16F);
GPUWHY_SAME_VALUE(cublas::kComputeInFloat, CUBLAS_COMPUTE_32F);
GPUWHY_SAME_VALUE(cublas::kDefaultAlgorithm, CUBLAS_GEMM_DEFAULT);

}  // namespace gpuwhy::abi
