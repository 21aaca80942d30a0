// NVML: memory errors, clocks, link and fabric.
#include <span>

#include "simulator/nvml_query.h"

namespace gpuwhy::simulator {
namespace {

constexpr unsigned kFirstSmWithRowRemapping = 80;

}  // namespace

extern "C" {

int nvmlDeviceGetTotalEccErrors(nvml::Device device, int type, int /*counter*/, unsigned long long* count) {
  return query(__func__, device, [&](const Gpu& gpu) {
    if (!gpu.ecc_errors) return kNvmlNotSupported;
    *count = type == nvml::kUncorrectedErrors ? *gpu.ecc_errors : 0;
    return kSuccess;
  });
}

int nvmlDeviceGetRemappedRows(nvml::Device device, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                              unsigned* failed) {
  return query(__func__, device, [&](const Gpu& gpu) {
    if (gpu.sm < kFirstSmWithRowRemapping) return kNvmlNotSupported;
    *corrected = 0;
    *uncorrected = gpu.remap_pending + gpu.remap_failed;
    *pending = gpu.remap_pending;
    *failed = gpu.remap_failed;
    return kSuccess;
  });
}

int nvmlDeviceGetRetiredPagesPendingStatus(nvml::Device device, unsigned* pending) {
  return query(__func__, device, [&](const Gpu& gpu) {
    *pending = gpu.retirement_pending.value_or(0);
    return gpu.retirement_pending ? kSuccess : kNvmlNotSupported;
  });
}

// The call succeeds even where a field does not.
int nvmlDeviceGetFieldValues(nvml::Device device, int count, nvml::FieldValue* values) {
  return query(__func__, device, [&](const Gpu& gpu) {
    for (nvml::FieldValue& one : std::span(values, count)) {
      one.result = one.field == nvml::kRecoveryActionField && gpu.recovery_action ? kSuccess : kNvmlNotSupported;
      one.value = gpu.recovery_action.value_or(0);
    }
    return kSuccess;
  });
}

int nvmlDeviceGetCurrentClocksThrottleReasons(nvml::Device device, unsigned long long* reasons) {
  return query_field(__func__, device, &Gpu::throttle_reasons, reasons);
}

int nvmlDeviceGetTemperature(nvml::Device device, int /*sensor*/, unsigned* celsius) {
  return query_field(__func__, device, &Gpu::celsius, celsius);
}

int nvmlDeviceGetPowerUsage(nvml::Device device, unsigned* milliwatts) {
  return query_field(__func__, device, &Gpu::milliwatts, milliwatts);
}

int nvmlDeviceGetClockInfo(nvml::Device device, int /*clock*/, unsigned* megahertz) {
  return query_field(__func__, device, &Gpu::clock_mhz, megahertz);
}

int nvmlDeviceGetMaxClockInfo(nvml::Device device, int /*clock*/, unsigned* megahertz) {
  return query_field(__func__, device, &Gpu::top_clock_mhz, megahertz);
}

int nvmlDeviceGetCurrPcieLinkWidth(nvml::Device device, unsigned* width) {
  return query_field(__func__, device, &Gpu::link_width, width);
}

int nvmlDeviceGetMaxPcieLinkWidth(nvml::Device device, unsigned* width) {
  return query_field(__func__, device, &Gpu::max_link_width, width);
}

int nvmlDeviceGetCurrPcieLinkGeneration(nvml::Device device, unsigned* generation) {
  return query_field(__func__, device, &Gpu::link_generation, generation);
}

int nvmlDeviceGetMaxPcieLinkGeneration(nvml::Device device, unsigned* generation) {
  return query_field(__func__, device, &Gpu::max_link_generation, generation);
}

int nvmlDeviceGetGpuFabricInfo(nvml::Device device, nvml::FabricInfo* fabric) {
  return query(__func__, device, [&](const Gpu& gpu) {
    *fabric = {.status = static_cast<int>(gpu.fabric_status), .state = static_cast<unsigned char>(gpu.fabric_state)};
    return kSuccess;
  });
}

}  // extern "C"
}  // namespace gpuwhy::simulator
