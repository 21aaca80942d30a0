#include "core/facts/probe_run.h"

#include <algorithm>

#include "core/base/strings.h"

namespace gpuwhy::facts {

const Outcome* ProbeRun::first_failure() const {
  if (start.failed()) return &start;
  const auto found = std::ranges::find_if(devices, &Outcome::failed);
  return found == devices.end() ? nullptr : &*found;
}

bool ProbeRun::ran_a_kernel() const {
  return std::ranges::any_of(devices, [](const Outcome& outcome) { return outcome.result == Result::kPassed; });
}

Change setting_list(const std::string& name, const std::vector<std::string>& entries) {
  const std::string value = base::join(entries, ":");
  return {{{name, value.empty() ? std::nullopt : std::optional(value)}}};
}

std::string Experiment::description() const {
  switch (remedy) {
    case Remedy::kRepeat:
      return "on a second try";
    case Remedy::kDropPathEntry:
      return "without " + subject + " in LD_LIBRARY_PATH";
    case Remedy::kAddPathEntry:
      return "with " + subject + " in LD_LIBRARY_PATH";
    case Remedy::kOtherLibrary:
      return "with " + subject;
    case Remedy::kDropPreload:
      return "without " + subject + " in LD_PRELOAD";
    case Remedy::kShowAllGpus:
      return "with CUDA_VISIBLE_DEVICES " + subject;
    case Remedy::kOneGpu:
      return "with GPU " + subject + " alone";
    case Remedy::kRaiseLimit:
      return "with ulimit -v raised";
    case Remedy::kNoJitCache:
      return "with the JIT cache off";
    case Remedy::kNoMps:
      return "without the MPS server";
    case Remedy::kUnsetVariable:
      return "without " + subject;
    case Remedy::kBareEnvironment:
      break;
  }
  return "in a bare environment";
}

bool Experiment::cured() const { return got_further || (run.first_failure() == nullptr && run.count.value_or(0) > 0); }

}  // namespace gpuwhy::facts
