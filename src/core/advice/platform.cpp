#include "core/advice/platform.h"

#include "core/base/strings.h"
#include "core/facts/visibility.h"

namespace gpuwhy::advice {
namespace {

Container container_of(const Situation& seen) {
  if (!seen.has("container")) return Container::kNone;
  return seen.has("apptainer") ? Container::kApptainer : seen.has("kubernetes") ? Container::kPod : Container::kImage;
}

}  // namespace

Platform platform_of(const Situation& seen) {
  Platform platform{.container = container_of(seen),
                    .is_slurm_job = seen.has("slurm"),
                    .is_scheduled = facts::is_scheduled(seen.facts)};
  const auto& python = seen.facts.software.python;
  if (python && !python->executable.empty()) platform.python = base::shell_word(python->executable);
  return platform;
}

}  // namespace gpuwhy::advice
