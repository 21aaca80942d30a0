// This is the part of cuBLAS's ABI, from version 11 on, that the probe uses. tests/frameworks checks it against
// NVIDIA's header.
#pragma once

namespace gpuwhy::probe::cublas {

constexpr int kNotTransposed = 0;
constexpr int kFloat = 0;
constexpr int kHalf = 2;
constexpr int kComputeInFloat = 68;
constexpr int kDefaultAlgorithm = -1;

using Create = int(void**);
using GetCudartVersion = unsigned long();
using GemmEx = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
                   const void* a, int a_type, int a_pitch, const void* b, int b_type, int b_pitch, const void* beta,
                   void* c, int c_type, int c_pitch, int compute_type, int algorithm);

}  // namespace gpuwhy::probe::cublas
