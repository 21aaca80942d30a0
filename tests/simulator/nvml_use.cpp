// NVML: who may use a GPU, and who does.
#include <cstring>
#include <list>

#include "simulator/nvml_query.h"

namespace gpuwhy::simulator {
namespace {

constexpr unsigned kFirstPid = 31000;  // as if from another namespace
constexpr unsigned kFirstSmWithMig = 80;

template <typename Process>
int list_processes(const char* call, nvml::Device device, unsigned* count, void* entries) {
  return query(call, device, [&](const Gpu& gpu) {
    const unsigned room = *count;
    *count = gpu.processes;
    if (room < gpu.processes) return nvml::kInsufficientSize;
    for (unsigned i = 0; i < gpu.processes; ++i) {
      static_cast<Process*>(entries)[i] = {kFirstPid + gpu.index * 100 + i, gpu.used_mib * kMebibyte / gpu.processes};
    }
    return kSuccess;
  });
}

// NVML shows a vGPU in its grace period as unlicensed, just like one that refuses to work.
template <typename Feature>
int list_licences(const char* call, nvml::Device device, nvml::LicenceFeatures<Feature>* list) {
  return query(call, device, [&](const Gpu& gpu) {
    *list = {};
    if (gpu.licence.empty()) return kSuccess;
    list->supported = 1;
    list->count = 1;
    list->features[0] = {.code = kLicenceFeatureCompute, .state = gpu.licence == "licensed" ? 1U : 0U, .enabled = 1};
    std::strcpy(list->features[0].product, "NVIDIA Virtual Compute Server");
    return kSuccess;
  });
}

}  // namespace

extern "C" {

int nvmlDeviceGetComputeMode(nvml::Device device, unsigned* mode) {
  return query_field(__func__, device, &Gpu::mode, mode);
}

int nvmlDeviceGetMemoryInfo(nvml::Device device, nvml::Memory* memory) {
  return query(__func__, device, [&](const Gpu& gpu) {
    *memory = {.total = gpu.total_mib * kMebibyte,
               .free = (gpu.total_mib - gpu.used_mib) * kMebibyte,
               .used = gpu.used_mib * kMebibyte};
    return kSuccess;
  });
}

int nvmlDeviceGetMemoryInfo_v2(nvml::Device device, nvml::MemoryV2* memory) {
  return query(__func__, device, [&](const Gpu& gpu) {
    if (memory->version != nvml::kMemoryV2Version) return nvml::kInvalidArgument;
    if (!gpu.reserved_mib) return kNvmlNotSupported;
    *memory = {.version = memory->version,
               .total = gpu.total_mib * kMebibyte,
               .reserved = *gpu.reserved_mib * kMebibyte,
               .free = (gpu.total_mib - gpu.used_mib) * kMebibyte,
               .used = (gpu.used_mib - *gpu.reserved_mib) * kMebibyte};
    return kSuccess;
  });
}

int nvmlDeviceGetComputeRunningProcesses(nvml::Device device, unsigned* count, void* entries) {
  return list_processes<ProcessV1>(__func__, device, count, entries);
}

int nvmlDeviceGetComputeRunningProcesses_v2(nvml::Device device, unsigned* count, void* entries) {
  return list_processes<ProcessV2>(__func__, device, count, entries);
}

int nvmlDeviceGetComputeRunningProcesses_v3(nvml::Device device, unsigned* count, void* entries) {
  return list_processes<ProcessV2>(__func__, device, count, entries);
}

int nvmlDeviceGetMigMode(nvml::Device device, unsigned* current, unsigned* pending) {
  return query(__func__, device, [&](const Gpu& gpu) {
    if (!gpu.mig_instances && gpu.sm < kFirstSmWithMig) return kNvmlNotSupported;
    *current = *pending = gpu.mig_instances ? 1 : 0;
    return kSuccess;
  });
}

int nvmlDeviceGetMigDeviceHandleByIndex(nvml::Device device, unsigned index, nvml::Device* instance) {
  return query(__func__, device, [&](const Gpu& gpu) {
    if (!gpu.mig_instances) return kNvmlNotSupported;
    if (index >= *gpu.mig_instances) return nvml::kNotFound;
    static std::list<Gpu> instances;
    Gpu& part = instances.emplace_back(gpu);
    part.uuid = gpu.instance_uuid(index);
    part.total_mib = gpu.total_mib / *gpu.mig_instances;
    const bool is_busy = gpu.busy_instance.value_or(index) == index;
    part.used_mib = is_busy ? std::min(gpu.used_mib, part.total_mib) : 0;
    part.processes = is_busy ? gpu.processes : 0;
    *instance = &part;
    return kSuccess;
  });
}

int nvmlDeviceGetVirtualizationMode(nvml::Device device, unsigned* mode) {
  return query(__func__, device, [&](const Gpu& gpu) {
    *mode = gpu.licence.empty() ? kVirtualizationNone : kVirtualizationGuest;
    return kSuccess;
  });
}

int nvmlDeviceGetGridLicensableFeatures_v3(nvml::Device device, nvml::LicenceFeatures<nvml::LicenceFeatureV3>* list) {
  return list_licences(__func__, device, list);
}

int nvmlDeviceGetGridLicensableFeatures_v4(nvml::Device device, nvml::LicenceFeatures<nvml::LicenceFeatureV4>* list) {
  return list_licences(__func__, device, list);
}

}  // extern "C"
}  // namespace gpuwhy::simulator
