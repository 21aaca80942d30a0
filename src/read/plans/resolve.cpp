// Which build each install would bring, by the installer's rules and the tables.
#include "facts/text.h"
#include "knowledge/builds.h"
#include "knowledge/releases.h"
#include "read/plans/draft.h"

namespace gpuwhy::read {
namespace {

using facts::Requirement;
using facts::Version;
using knowledge::FrameworkBuild;
using knowledge::is_companion;

// The releases of torch that this release of a companion goes with.
std::vector<Version> torches_for(const Requirement& companion) {
  std::vector<Version> versions;
  for (const FrameworkBuild& build : knowledge::builds_of("torch")) {
    const auto found = std::ranges::find(build.companions, companion.name, &Requirement::name);
    if (found != build.companions.end() && companion.allows(found->pin().value_or(Version())))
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
        pin ? facts::includes(pinned, &build) : wanted.allows(build.version) && is_installable(build);
    if (is_offered && is_allowed && (best == nullptr || merit(build) > merit(*best))) best = &build;
  }
  return best;
}

// True if a later day or another Python would not give a much newer release.
bool is_settled(const Offer& offer, const Requirement& wanted, const FrameworkBuild& build, const Draft& draft) {
  const Version& newest = knowledge::builds_of(build.framework).back().version;
  return wanted.pin() || !offer.has_pypis || offer.prefers_tag ||
         (wanted.is_capped() && (!wanted.allows(newest) || (draft.python && build.version < newest)));
}

Wish constrained(const Install& install, Wish wish) {
  const auto narrow = [&](const Requirement& other) {
    if (other.name != wish.requirement.name) return;
    wish.requirement.bounds.insert(wish.requirement.bounds.end(), other.bounds.begin(), other.bounds.end());
    if (wish.requirement.build.empty()) wish.requirement.build = other.build;
  };
  for (const Requirement& constraint : install.constraints) narrow(constraint);
  for (const Wish& other : install.wishes) {
    if (other.is_presumed || wish.is_presumed || other.spot.source == wish.spot.source ||
        other.requirement.name != wish.requirement.name)
      continue;
    if (!wish.requirement.pin() && other.requirement.pin()) wish.spot = other.spot;
    narrow(other.requirement);
  }
  return wish;
}

// The wish for torch, also where only a companion's release decides it.
std::optional<Wish> torch_wish(const Install& install) {
  std::optional<Wish> torch;
  for (const Wish& wish : install.wishes) {
    if (wish.requirement.name == "torch" && !torch) torch = constrained(install, wish);
  }
  for (const Wish& listed : install.wishes) {
    if (!is_companion(listed.requirement.name) || install.skips_dependencies) continue;
    const Wish wish = constrained(install, listed);
    if (!torch) torch = constrained(install, {{"torch"}, wish.spot, wish.is_presumed});
    auto versions = wish.requirement.pin() ? torches_for(wish.requirement) : std::vector<Version>();
    if (versions.empty() || torch->requirement.pin()) continue;
    torch->spot = wish.spot;
    torch->requirement.bounds.push_back({">=", versions.front()});
    torch->requirement.bounds.push_back({"<=", versions.back()});
  }
  return torch;
}

}  // namespace

bool is_of_interest(const std::string& package) {
  return !knowledge::framework_of(package).empty() || is_companion(package) || facts::contains(package, "cudnn") ||
         facts::is_one_of(package, {"cudatoolkit", "vllm", "xformers", "sglang", "unsloth", "jaxlib"});
}

void Draft::add(const Install& install, const Wish& wish) {
  const Requirement& wanted = wish.requirement;
  const std::string framework = knowledge::framework_of(wanted.name);
  Installed added{{wanted.name, wanted.pin().value_or(Version()), wanted.build, cite(wish.spot)},
                  wish.spot,
                  wanted.extras,
                  wish.is_presumed,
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

void Draft::install_torch(const Install& install, const Wish& wish) {
  const auto present = installed_.find("torch");
  if (present == installed_.end()) return add(install, wish);
  const Installed earlier = present->second;
  const Requirement& wanted = wish.requirement;
  // NVIDIA's own build is a pre-release, which no pin matches.
  const bool is_met =
      earlier.package.version == Version()
          ? !wanted.pin() || earlier.package.build != "nvidia"
          : wanted.allows(earlier.package.version) && (wanted.build.empty() || wanted.build == earlier.package.build);
  const bool is_named =
      std::ranges::any_of(install.wishes, [](const Wish& one) { return one.requirement.name == "torch"; });
  const bool is_plain = offer_for(install, "torch").is_plain();
  // pip takes the newest torchvision, and then the torch that it asks for.
  const bool is_dragged = wanted.bounds.empty() && !installed_.contains("torchvision") && !earlier.is_condas &&
                          !install.is_condas() && !(plan.image && plan.image->origin.source == earlier.spot.source) &&
                          !runs_unread_steps && std::ranges::any_of(install.wishes, [](const Wish& one) {
                            return one.requirement.name == "torchvision" && one.requirement.bounds.empty();
                          });
  if (is_met && !is_dragged && !install.reinstalls && !(install.upgrades && is_named && !wanted.pin())) return;
  add(install, wish);
  const facts::Package& now = installed_.at("torch").package;
  // Whoever names an index means to replace it.
  if (is_plain && wanted.build.empty() && !earlier.is_presumed && !install.is_condas() &&
      now.title() != earlier.package.title()) {
    const std::string before = earlier.package.build == "nvidia" ? "NVIDIA's own torch" : earlier.package.title();
    plan.replacements.push_back(
        {now.version == Version() ? "torch" : now.title(), before + " of " + earlier.spot.source, now.origin});
  }
}

void Draft::keep_asks(const Install& install) {
  if (install.asks.empty() || plan.asks.size() > kMostAsks) return;
  const auto order = std::make_shared<const facts::Order>(install.order);
  for (const facts::Ask& ask : install.asks) {
    plan.asks.push_back(ask);
    plan.asks.back().order = order;
  }
  // With some of them left out, no line is known to be safe to change.
  if (plan.asks.size() > kMostAsks) {
    for (facts::Ask& ask : plan.asks) ask.syntax = facts::Ask::Syntax::kOther;
  }
}

void Draft::install(const Install& install) {
  constexpr size_t kMostWishes = 256;
  if (install.wishes.size() > kMostWishes)
    throw InputError(install.wishes[kMostWishes].spot.source + ": more than 256 GPU packages in one install");
  keep_asks(install);
  const auto torch = torch_wish(install);
  if (torch) install_torch(install, *torch);
  for (const Wish& listed : install.wishes) {
    const Wish wish = constrained(install, listed);
    const std::string& name = wish.requirement.name;
    const auto present = installed_.find(name);
    mentions_cudnn |= facts::contains(name, "cudnn");
    // Each of these pins a torch of its own choice.
    if (facts::is_one_of(name, {"vllm", "xformers", "sglang", "unsloth"}) && !install.skips_dependencies &&
        !(torch && torch->requirement.pin())) {
      if (installed_.erase("torch") > 0)
        leave_unchecked("the torch that " + name + " asks for (" + wish.spot.source + ")",
                        "it may replace the one that is there");
      installed_.erase("torchvision");
    }
    if (name == "jaxlib" && facts::contains(wish.requirement.build, "cuda")) installed_.erase("jax");
    const bool is_met = present != installed_.end() && wish.requirement.extras.empty() &&
                        wish.requirement.allows(present->second.package.version);
    if (name != "torch" && (!is_met || install.upgrades || install.reinstalls)) add(install, wish);
  }
}

}  // namespace gpuwhy::read
