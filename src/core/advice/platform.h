// The platform is what the user's commands have to suit.
#pragma once

#include <string>
#include <vector>

#include "core/advice/answer.h"
#include "core/knowledge/platforms.h"

namespace gpuwhy::advice {

enum class Container { kNone, kImage, kPod, kApptainer };

struct Platform {
  std::vector<const knowledge::Distribution*> distributions;  // a text may name several, or none
  const knowledge::PythonInstaller& installer;
  std::string python = "python";  // as a word for the shell
  Container container = Container::kNone;
  bool is_slurm_job = false;
  bool is_scheduled = false;  // something hands out the GPUs anew to each job or pod
};

Platform platform_of(const Situation& seen);

}  // namespace gpuwhy::advice
