// The Monitor asks NVML again and again how the GPUs fare.
#pragma once

#include "host/collect/probes/prober.h"

namespace gpuwhy::collect {

class Monitor {
 public:
  explicit Monitor(Prober& prober);

  // Asks for another sample if the last has come. Clocks and heat count only on the GPUs with these indices.
  void ask(std::vector<int> under_load);
  void summarise(const facts::Gpu& gpu, facts::UnderLoad& summary) const;

 private:
  void hear(std::string_view line);

  struct Sample {
    bool is_under_load = false;
    std::map<std::string, std::int64_t, std::less<>> values;
  };

  std::map<int, std::vector<Sample>> samples_;  // by NVML's index
  int index_ = 0;
  bool is_waiting_ = false;
  std::vector<int> under_load_;
  trace::Supervised process_;
};

}  // namespace gpuwhy::collect
