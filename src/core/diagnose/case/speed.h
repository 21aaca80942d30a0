// A comparison sets a measurement beside what its GPU should reach.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/facts/facts.h"

namespace gpuwhy::diagnose {

struct Comparison {
  facts::Measurement measurement;
  const facts::Gpu* gpu = nullptr;
  std::optional<double> expected;
  std::string basis;               // "PCIe 3 x16"
  std::optional<double> siblings;  // the median of the other GPUs of its model
  std::string source;

  bool is_below_expected() const;
  bool is_below_siblings() const;
};

// Of `gpuwhy test`, or of a pasted bandwidthTest. They point into `gpus`.
std::vector<Comparison> compare_speeds(const facts::Facts& facts, const std::vector<facts::Gpu>& gpus);

bool crosses_link(facts::Trial trial);
// Null if it was not tested.
const facts::UnderLoad* load_of(const facts::Facts& facts, const facts::Gpu& gpu);
// The PCIe generation that its link must reach under load.
int least_generation(const facts::Gpu& gpu);
// True where copies outrun the PCIe link that NVML reports, as on Grace Hopper, whose real link is another.
bool has_faster_link(const facts::Facts& facts, const facts::Gpu& gpu);

// "host to device"
std::string name_of(facts::Trial trial);
// "12.1 GB/s"
std::string figure_of(facts::Trial trial, double value);

}  // namespace gpuwhy::diagnose
