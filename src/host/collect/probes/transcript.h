// A Transcript turns the lines that a probe sends into outcomes, GPUs and a crash.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/facts/facts.h"
#include "host/trace/supervisor.h"

namespace gpuwhy::collect {

// From NVML's mask of reasons, without idling and the ordinary power cap.
std::vector<std::string> slowdowns_in(std::int64_t reasons);

// Follows what one probe process says (probe/channel.h), and knows at each moment what it is doing.
struct Transcript {
  facts::Outcome current{.step = "start"};
  std::vector<facts::Outcome> outcomes;  // failures, and GPUs that passed, in order
  std::string library;
  std::optional<int> count;
  std::optional<base::Version> version;  // CUDA's from libcuda, the driver's from NVML
  std::map<int, facts::Gpu> gpus;
  std::optional<facts::Gpu> instance;  // the MIG instance that is being described
  std::vector<facts::Frame> frames;    // sent only by a probe that is not traced
  bool done = false;

  void hear(std::string_view line);
  // Records how a probe ended that did not finish. Gives the crash, if it was one.
  std::optional<facts::Crash> end(const trace::Ending& ending, std::string_view program);

 private:
  void follow_instance(bool begins);
  void close(facts::Result result, std::string detail = {}, int code = 0);
};

// The answer to "ready": the GPU to go on with, or a negative number to stop.
inline std::string answer_with(int ordinal) { return {reinterpret_cast<const char*>(&ordinal), sizeof ordinal}; }

}  // namespace gpuwhy::collect
