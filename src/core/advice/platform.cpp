#include "core/advice/platform.h"

#include "core/base/strings.h"
#include "core/facts/visibility.h"

namespace gpuwhy::advice {
namespace {

Container container_of(const Situation& seen) {
  if (!seen.has("container")) return Container::kNone;
  return seen.has("apptainer") ? Container::kApptainer : seen.has("kubernetes") ? Container::kPod : Container::kImage;
}

const knowledge::PythonInstaller& installer_of(const Situation& seen) {
  if (seen.facts.software.python) return knowledge::python_installer(seen.facts.software.python->installer);
  for (const knowledge::PythonInstaller& installer : knowledge::platforms().python_installers) {
    if (!installer.sign.empty() && seen.has(installer.sign)) return installer;
  }
  return knowledge::python_installer("pip");
}

}  // namespace

Platform platform_of(const Situation& seen) {
  Platform platform{.installer = installer_of(seen),
                    .container = container_of(seen),
                    .is_slurm_job = seen.has("slurm"),
                    .is_scheduled = facts::is_scheduled(seen.facts)};
  for (const knowledge::Distribution& distribution : knowledge::platforms().distributions) {
    if (seen.has(distribution.sign)) platform.distributions.push_back(&distribution);
  }
  const auto& python = seen.facts.software.python;
  if (python && !python->executable.empty()) platform.python = base::shell_word(python->executable);
  return platform;
}

}  // namespace gpuwhy::advice
