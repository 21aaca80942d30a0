#include "core/compat/installer_choice.h"

#include <tuple>

#include "core/base/strings.h"
#include "core/knowledge/releases.h"

namespace gpuwhy::compat {
namespace {

// `cuda` is that of the tag which the pin or the index names.
bool is_available(const FrameworkBuild& build, const AvailableBuilds& available, const base::Requirement& wanted,
                  const std::optional<Version>& cuda) {
  switch (build.package().pip.cuda_chosen_by) {
    case knowledge::CudaChosenBy::kIndex:
      return build.cuda == cuda ||
             (build.index.empty() && (!cuda || (available.includes_pypi && wanted.build.empty())));
    case knowledge::CudaChosenBy::kName:
      return build.requirement.name == wanted.name;
    default:
      return build.suits(wanted.extras);
  }
}

}  // namespace

const FrameworkBuild* installers_choice(const AvailableBuilds& available, const base::Requirement& wanted,
                                        const Target& target) {
  const auto cuda = knowledge::cuda_of_build_tag(wanted.build.empty() ? available.tag : wanted.build);
  const std::string framework = knowledge::framework_of(wanted.name);
  const auto pin = wanted.pin();
  const auto pinned = pin ? knowledge::builds_of(framework, *pin) : std::vector<const FrameworkBuild*>();
  // A build with a local version beats PyPI's of the same release.
  const auto merit = [&](const FrameworkBuild& build) {
    return std::tuple<bool, const PackageVersion&, bool>(available.prefers_tag && build.cuda == cuda, build.version,
                                                         build.cuda == cuda);
  };
  const FrameworkBuild* best = nullptr;
  for (const FrameworkBuild& build : knowledge::builds_of(framework)) {
    const bool is_allowed =
        pin ? base::includes(pinned, &build) : wanted.selects_a_build_of(build.version) && has_wheel_for(build, target);
    if (is_allowed && is_available(build, available, wanted, cuda) && (best == nullptr || merit(build) > merit(*best)))
      best = &build;
  }
  return best;
}

bool is_choice_settled(const AvailableBuilds& available, const base::Requirement& wanted, const FrameworkBuild& chosen,
                       bool is_python_known) {
  const PackageVersion& newest = knowledge::builds_of(chosen.framework).back().version;
  return wanted.pin() || !available.includes_pypi || available.prefers_tag ||
         (wanted.is_capped() && (!wanted.allows_a_build_of(newest) || (is_python_known && chosen.version < newest)));
}

std::vector<PackageVersion> framework_releases_for(const base::Requirement& companion) {
  std::vector<PackageVersion> versions;
  for (const FrameworkBuild* build : builds_meeting(companion)) versions.push_back(build->version);
  return versions;
}

bool is_met_by(const base::Requirement& wanted, const PackageVersion& version, const std::string& build) {
  if (version.is_known()) return wanted.allows_a_build_of(version) && (wanted.build.empty() || wanted.build == build);
  if (build != "nvidia") return true;
  // NVIDIA's own build is an alpha such as 2.1.0a0. No index has one, so such a pin means that very build.
  if (const auto pin = wanted.pin()) return pin->text().ends_with("a0");
  // A companion's pin leaves room for one final release.
  const auto lowest = wanted.lowest();
  return std::ranges::none_of(wanted.bounds, [&](const base::Requirement::Bound& bound) {
    return bound.relation == "<=" && bound.version == lowest;
  });
}

}  // namespace gpuwhy::compat
