// NVML: starting, and which GPUs there are. CUDA_VISIBLE_DEVICES means nothing here.
#include <sys/ioctl.h>

#include <cstdio>
#include <cstring>

#include "simulator/kernel_requests.h"
#include "simulator/nvml_query.h"

namespace gpuwhy::simulator {
namespace {

constexpr unsigned kNvidiaVendor = 0x10de;

bool started = false;

int start(const char* call) {
  ioctl(kNoDevice, kNvmlStartRequest, nullptr);
  const int error = act_out_faults(call);
  started = error == kSuccess;
  return error;
}

int enter_system(const char* call) { return started ? act_out_faults(call) : kNvmlUninitialized; }

int copy_text(const std::string& text, char* to, unsigned room) {
  if (text.size() >= room) return nvml::kInsufficientSize;
  std::memcpy(to, text.c_str(), text.size() + 1);
  return kSuccess;
}

int count_gpus(const char* call, unsigned* count) {
  if (const int error = enter_system(call)) return error;
  *count = scenario().gpus.size();
  return kSuccess;
}

int open_gpu(const char* call, unsigned index, nvml::Device* device) {
  if (!started) return kNvmlUninitialized;
  if (index >= scenario().gpus.size()) return nvml::kInvalidArgument;
  const Gpu* gpu = &scenario().gpus[index];
  if (const int error = act_out_faults(call, {gpu})) return error;
  *device = const_cast<Gpu*>(gpu);
  return kSuccess;
}

// Before _v3 the structure ended where the long bus id now starts, apart from reserved words.
int short_pci_info(const char* call, nvml::Device device, nvml::PciInfo* pci) {
  return query(call, device, [&](const Gpu& gpu) {
    std::snprintf(pci->bus_id_legacy, sizeof pci->bus_id_legacy, "0000:%02X:00.0", gpu.bus & 0xffU);
    pci->domain = 0;
    pci->bus = gpu.bus;
    pci->device = 0;
    pci->device_id = gpu.device_id << 16U | kNvidiaVendor;
    pci->subsystem_id = kNvidiaVendor;
    return kSuccess;
  });
}

}  // namespace

extern "C" {

int nvmlInit() { return start(__func__); }
int nvmlInit_v2() { return start(__func__); }

int nvmlShutdown() {
  const int error = enter_system(__func__);
  started = false;
  return error;
}

int nvmlSystemGetDriverVersion(char* version, unsigned room) {
  if (const int error = enter_system(__func__)) return error;
  return copy_text(scenario().driver_version, version, room);
}

int nvmlDeviceGetCount(unsigned* count) { return count_gpus(__func__, count); }
int nvmlDeviceGetCount_v2(unsigned* count) { return count_gpus(__func__, count); }

int nvmlDeviceGetHandleByIndex(unsigned index, nvml::Device* device) { return open_gpu(__func__, index, device); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml::Device* device) { return open_gpu(__func__, index, device); }

int nvmlDeviceGetName(nvml::Device device, char* name, unsigned room) {
  return query(__func__, device, [&](const Gpu& gpu) { return copy_text(gpu.name, name, room); });
}

int nvmlDeviceGetUUID(nvml::Device device, char* uuid, unsigned room) {
  return query(__func__, device, [&](const Gpu& gpu) { return copy_text(gpu.uuid, uuid, room); });
}

int nvmlDeviceGetMinorNumber(nvml::Device device, unsigned* minor) {
  return query_field(__func__, device, &Gpu::minor, minor);
}

int nvmlDeviceGetPciInfo(nvml::Device device, nvml::PciInfo* pci) { return short_pci_info(__func__, device, pci); }
int nvmlDeviceGetPciInfo_v2(nvml::Device device, nvml::PciInfo* pci) { return short_pci_info(__func__, device, pci); }

int nvmlDeviceGetPciInfo_v3(nvml::Device device, nvml::PciInfo* pci) {
  if (const int error = short_pci_info(__func__, device, pci)) return error;
  std::snprintf(pci->bus_id, sizeof pci->bus_id, "00000000:%02X:00.0", pci->bus);
  return kSuccess;
}

int nvmlDeviceGetCudaComputeCapability(nvml::Device device, unsigned* major, unsigned* minor) {
  return query(__func__, device, [&](const Gpu& gpu) {
    *major = gpu.sm / 10;
    *minor = gpu.sm % 10;
    return kSuccess;
  });
}

}  // extern "C"
}  // namespace gpuwhy::simulator
