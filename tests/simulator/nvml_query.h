#pragma once

#include "simulator/codes.h"
#include "simulator/exports.h"
#include "simulator/faults.h"

namespace gpuwhy::simulator {

// Opens a call on one GPU, whose handle is its address, and lets `answer` fill in the results.
template <typename Answer>
int query(const char* call, nvml::Device device, Answer answer) {
  if (device == nullptr) return nvml::kInvalidArgument;
  const auto* gpu = static_cast<const Gpu*>(device);
  if (const int error = act_out_faults(call, {gpu})) return error;
  return answer(*gpu);
}

template <typename Number>
int query_field(const char* call, nvml::Device device, unsigned Gpu::*field, Number* value) {
  return query(call, device, [&](const Gpu& gpu) {
    *value = gpu.*field;
    return kSuccess;
  });
}

}  // namespace gpuwhy::simulator
