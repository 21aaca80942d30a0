// Which build each install would bring, by the installer's rules and the tables.
#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/releases.h"
#include "core/plans/draft.h"

namespace gpuwhy::plans {
namespace {

using base::PackageVersion;
using base::Requirement;
using knowledge::FrameworkBuild;
using knowledge::is_companion;

// The releases of torch that this release of a companion goes with.
std::vector<PackageVersion> torches_for(const Requirement& companion) {
  std::vector<PackageVersion> versions;
  for (const FrameworkBuild& build : knowledge::builds_of("torch")) {
    const auto found = std::ranges::find(build.companions, companion.name, &Requirement::name);
    if (found != build.companions.end() && companion.selects_a_build_of(found->pin().value_or(PackageVersion())))
      versions.push_back(build.version);
  }
  return versions;
}

// A build with a local version beats PyPI's of the same release.
const FrameworkBuild* newest_build(const Offer& offer, const Requirement& wanted, const Draft& draft) {
  const auto cuda = knowledge::cuda_of_build_tag(wanted.build.empty() ? offer.tag : wanted.build);
  const std::string framework = knowledge::framework_of(wanted.name);
  const auto pin = wanted.pin();
  const auto pinned = pin ? knowledge::builds_of(framework, *pin) : std::vector<const FrameworkBuild*>();
  const auto python = draft.python ? draft.python : draft.plan.likely_python;
  const auto is_installable = [&](const FrameworkBuild& build) {
    return (!python || (python->release() >= build.oldest_python && python->release() <= build.newest_python)) &&
           (!draft.glibc || build.glibc <= draft.glibc);
  };
  const auto merit = [&](const FrameworkBuild& build) {
    return std::tuple(offer.prefers_tag && build.cuda == cuda, build.version, build.cuda == cuda);
  };
  const FrameworkBuild* best = nullptr;
  for (const FrameworkBuild& build : knowledge::builds_of(framework)) {
    const bool is_offered =
        framework != "torch"
            ? (framework != "cupy" || build.requirement.name == wanted.name) && build.suits(wanted.extras)
            : build.cuda == cuda || (build.index.empty() && (!cuda || (offer.has_pypis && wanted.build.empty())));
    const bool is_allowed =
        pin ? base::includes(pinned, &build) : wanted.selects_a_build_of(build.version) && is_installable(build);
    if (is_offered && is_allowed && (best == nullptr || merit(build) > merit(*best))) best = &build;
  }
  return best;
}

// True if a later day or another Python would not give a much newer release.
bool is_settled(const Offer& offer, const Requirement& wanted, const FrameworkBuild& build, const Draft& draft) {
  const PackageVersion& newest = knowledge::builds_of(build.framework).back().version;
  return wanted.pin() || !offer.has_pypis || offer.prefers_tag ||
         (wanted.is_capped() && (!wanted.allows_a_build_of(newest) || (draft.python && build.version < newest)));
}

RequestedPackage constrained(const Install& install, RequestedPackage requested) {
  const auto narrow = [&](const Requirement& other) {
    if (other.name != requested.requirement.name) return;
    requested.requirement.bounds.insert(requested.requirement.bounds.end(), other.bounds.begin(), other.bounds.end());
    if (requested.requirement.build.empty()) requested.requirement.build = other.build;
  };
  for (const Requirement& constraint : install.constraints) narrow(constraint);
  for (const RequestedPackage& other : install.packages) {
    if (other.is_presumed || requested.is_presumed || other.source_line.source == requested.source_line.source ||
        other.requirement.name != requested.requirement.name)
      continue;
    if (!requested.requirement.pin() && other.requirement.pin()) requested.source_line = other.source_line;
    narrow(other.requirement);
  }
  return requested;
}

// The request for torch, also where only a companion's release decides it.
std::optional<RequestedPackage> requested_torch(const Install& install) {
  std::optional<RequestedPackage> torch;
  for (const RequestedPackage& requested : install.packages) {
    if (requested.requirement.name == "torch" && !torch) torch = constrained(install, requested);
  }
  for (const RequestedPackage& listed : install.packages) {
    if (!is_companion(listed.requirement.name) || install.skips_dependencies) continue;
    const RequestedPackage requested = constrained(install, listed);
    if (!torch) torch = constrained(install, {{"torch"}, requested.source_line, requested.is_presumed});
    auto versions = requested.requirement.pin() ? torches_for(requested.requirement) : std::vector<PackageVersion>();
    if (versions.empty() || torch->requirement.pin()) continue;
    torch->source_line = requested.source_line;
    torch->requirement.bounds.push_back({">=", versions.front()});
    torch->requirement.bounds.push_back({"<=", versions.back()});
  }
  return torch;
}

// True if the installer keeps what is there.
bool is_met_by(const Requirement& wanted, const facts::Package& present) {
  if (present.version.is_known())
    return wanted.allows_a_build_of(present.version) && (wanted.build.empty() || wanted.build == present.build);
  if (present.build != "nvidia") return true;
  // NVIDIA's own build is an alpha such as 2.1.0a0. No index has one, so a pin on an alpha means that very build.
  if (const auto pin = wanted.pin()) return pin->is_prerelease() && !pin->is_development();
  // A companion's pin leaves room for one final release.
  const auto lowest = wanted.lowest();
  return std::ranges::none_of(wanted.bounds, [&](const Requirement::Bound& bound) {
    return bound.relation == "<=" && bound.version == lowest;
  });
}

}  // namespace

bool is_of_interest(const std::string& package) {
  return !knowledge::framework_of(package).empty() || is_companion(package) || base::contains(package, "cudnn") ||
         base::is_one_of(package, {"cudatoolkit", "vllm", "xformers", "sglang", "unsloth", "jaxlib"});
}

void Draft::add(const Install& install, const RequestedPackage& requested) {
  const Requirement& wanted = requested.requirement;
  const std::string framework = knowledge::framework_of(wanted.name);
  Installed added{{wanted.name, wanted.pin().value_or(PackageVersion()), wanted.build, cite(requested.source_line)},
                  requested.source_line,
                  wanted.extras,
                  requested.is_presumed,
                  install.is_condas()};
  const bool has_builds = !framework.empty() || is_companion(wanted.name);
  const Offer offer = has_builds ? offer_for(install, wanted.name) : Offer();
  // A local version in the pin settles the build, wherever it comes from.
  const bool is_open = wanted.build.empty();
  const bool is_unknown_build = is_open && (offer.is_unknown || (install.may_hold_back && !wanted.pin()));
  if (is_open && !offer.is_unknown && (offer.tag == "cpu" || !offer.has_pypis)) added.package.build = offer.tag;
  added.is_build_presumed = is_open && offer.is_presumed;
  const bool is_tabled = !framework.empty() && !install.is_condas() && !is_unknown_build;
  if (const FrameworkBuild* build = is_tabled ? newest_build(offer, wanted, *this) : nullptr) {
    if (!wanted.pin()) added.package.version = build->version;
    if (added.package.build != "cpu" && !knowledge::is_named_for_cpu(wanted.name) &&
        (is_open || wanted.build.starts_with("cu")))
      added.package.build = knowledge::build_tag_of(build->cuda);
    added.is_presumed |= !is_settled(offer, wanted, *build, *this);
  }
  if (added.package.build == "?" || (is_for_arm && added.package.build != "cpu")) added.package.build.clear();
  const auto is_cuda_extra = [](const std::string& extra) { return extra.starts_with("cuda"); };
  // Its CUDA part is often installed by other means.
  if (wanted.name == "jax" && std::ranges::none_of(wanted.extras, is_cuda_extra)) {
    added.package.build = wanted.extras.empty() || wanted.extras.front() == "cpu" ? "cpu" : "";
    added.is_presumed = true;
  }
  added.is_presumed |= wanted.name == "onnxruntime";
  if (!framework.empty() && framework != "torch")
    std::erase_if(installed_, [&](const auto& entry) {
      return knowledge::framework_of(entry.first) == framework && framework != "onnxruntime";
    });
  installed_[wanted.name] = std::move(added);
}

void Draft::install_torch(const Install& install, const RequestedPackage& requested) {
  const auto present = installed_.find("torch");
  if (present == installed_.end()) return add(install, requested);
  const Installed earlier = present->second;
  const Requirement& wanted = requested.requirement;
  const bool is_met = is_met_by(wanted, earlier.package);
  const bool is_named = std::ranges::any_of(
      install.packages, [](const RequestedPackage& one) { return one.requirement.name == "torch"; });
  const bool is_plain = offer_for(install, "torch").is_plain();
  // pip takes the newest torchvision, and then the torch that it asks for.
  const bool is_dragged = wanted.bounds.empty() && !installed_.contains("torchvision") && !earlier.is_condas &&
                          !install.is_condas() &&
                          !(plan.image && plan.image->origin.source == earlier.source_line.source) &&
                          !runs_unread_steps && std::ranges::any_of(install.packages, [](const RequestedPackage& one) {
                            return one.requirement.name == "torchvision" && one.requirement.bounds.empty();
                          });
  if (is_met && !is_dragged && !install.reinstalls && !(install.upgrades && is_named && !wanted.pin())) return;
  add(install, requested);
  const facts::Package& now = installed_.at("torch").package;
  // Whoever names an index means to replace it.
  if (is_plain && wanted.build.empty() && !earlier.is_presumed && !install.is_condas() &&
      now.title() != earlier.package.title()) {
    const std::string before = earlier.package.build == "nvidia" ? "NVIDIA's own torch" : earlier.package.title();
    plan.replacements.push_back(
        {now.version.is_known() ? now.title() : "torch", before + " of " + earlier.source_line.source, now.origin});
  }
}

void Draft::keep_asks(const Install& install) {
  if (install.asks.empty() || plan.asks.size() > kMostAsks) return;
  const auto order = std::make_shared<const facts::InstallerRun>(install.order);
  for (const facts::WrittenRequirement& ask : install.asks) {
    plan.asks.push_back(ask);
    plan.asks.back().order = order;
  }
  // With some of them left out, no line is known to be safe to change.
  if (plan.asks.size() > kMostAsks) {
    for (facts::WrittenRequirement& ask : plan.asks) ask.syntax = facts::WrittenRequirement::Syntax::kOther;
  }
}

void Draft::install(const Install& install) {
  constexpr size_t kMostRequestedPackages = 256;
  if (install.packages.size() > kMostRequestedPackages)
    throw base::InputError(install.packages[kMostRequestedPackages].source_line.source +
                           ": more than 256 GPU packages in one install");
  keep_asks(install);
  const auto torch = requested_torch(install);
  if (torch) install_torch(install, *torch);
  for (const RequestedPackage& listed : install.packages) {
    const RequestedPackage requested = constrained(install, listed);
    const std::string& name = requested.requirement.name;
    const auto present = installed_.find(name);
    mentions_cudnn |= base::contains(name, "cudnn");
    // Each of these pins a torch of its own choice.
    if (base::is_one_of(name, {"vllm", "xformers", "sglang", "unsloth"}) && !install.skips_dependencies &&
        !(torch && torch->requirement.pin())) {
      if (installed_.erase("torch") > 0)
        leave_unchecked("the torch that " + name + " asks for (" + requested.source_line.source + ")",
                        "it may replace the one that is there");
      installed_.erase("torchvision");
    }
    if (name == "jaxlib" && base::contains(requested.requirement.build, "cuda")) installed_.erase("jax");
    const bool is_met = present != installed_.end() && requested.requirement.extras.empty() &&
                        requested.requirement.allows_a_build_of(present->second.package.version);
    if (name != "torch" && (!is_met || install.upgrades || install.reinstalls)) add(install, requested);
  }
}

}  // namespace gpuwhy::plans
