// A FrameworkProbe tests one framework in the user's interpreter.
#pragma once

#include "host/collect/framework_files.h"

namespace gpuwhy::collect {

// The import starts at once, and so can overlap the driver's probe. No GPU is touched before `finish`.
class FrameworkProbe {
 public:
  FrameworkProbe(Prober& prober, const std::string& python, const ExaminedFramework& examined,
                 const facts::Change& change = {});
  FrameworkProbe(const FrameworkProbe&) = delete;
  FrameworkProbe& operator=(const FrameworkProbe&) = delete;
  ~FrameworkProbe();

  // Uses the first GPU on which the driver's probe passed, and fills in the framework's run. Gives the crash, if any.
  std::optional<facts::Crash> finish(const facts::Facts& facts, facts::Framework& framework);

 private:
  std::string hear(std::string_view line);

  Prober& prober_;
  Transcript transcript_;
  std::vector<std::string> mapped_;
  std::string answer_;  // the GPU, once it is chosen
  bool is_waiting_ = false;
  trace::Supervised process_;
};

}  // namespace gpuwhy::collect
