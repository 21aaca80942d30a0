// What the simulator needs of the ABI beyond the probe's headers. tests/abi checks it against NVIDIA's.
#pragma once

namespace gpuwhy::simulator {

constexpr int kSuccess = 0;

constexpr int kCudaInvalidValue = 1;
constexpr int kCudaOutOfMemory = 2;
constexpr int kCudaNotInitialized = 3;
constexpr int kCudaStubLibrary = 34;
constexpr int kCudaDeviceUnavailable = 46;
constexpr int kCudaNoDevice = 100;
constexpr int kCudaInvalidDevice = 101;
constexpr int kCudaInvalidContext = 201;
constexpr int kCudaInvalidPtx = 218;
constexpr int kCudaInvalidHandle = 400;
constexpr int kCudaNotFound = 500;
constexpr int kCudaIllegalAddress = 700;

constexpr int kNvmlUninitialized = 1;
constexpr int kNvmlNotSupported = 3;

constexpr unsigned kModeProhibited = 2;
constexpr unsigned kModeExclusiveProcess = 3;
constexpr unsigned kVirtualizationNone = 0;
constexpr unsigned kVirtualizationGuest = 2;
constexpr int kLicenceFeatureCompute = 4;

struct ProcessV1 {
  unsigned pid;
  unsigned long long used_memory;
};

struct ProcessV2 {
  unsigned pid;
  unsigned long long used_memory;
  unsigned gpu_instance = ~0U;
  unsigned compute_instance = ~0U;
};

}  // namespace gpuwhy::simulator
