#include "core/diagnose/case/build.h"

#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/hardware.h"
#include "core/knowledge/images.h"

namespace gpuwhy::diagnose {
namespace {

using facts::Strength;

Build guess(const Version& cuda, std::string_view what, const facts::Origin& origin) {
  return {cuda.release(), true, {fmt::format("{} CUDA {}", what, cuda.release().text()), origin.source}};
}

std::optional<Build> guess_from_framework(const Situation& seen) {
  if (const auto* torch = seen.has_any({"conda", "windows", "jetson", "cpu-build"}) ? nullptr : seen.package("torch")) {
    if (const auto* wheel = knowledge::default_build("torch", torch->version))
      return guess(wheel->cuda, "PyPI's torch " + torch->version.text() + " is built for", torch->origin);
  }
  for (const char* name : {"tensorflow-gpu", "tensorflow"}) {
    const auto* package = seen.package(name);
    const auto* wheel = package == nullptr ? nullptr : knowledge::default_build("tensorflow", package->version);
    if (wheel != nullptr)
      return guess(wheel->cuda, "TensorFlow " + package->version.text() + " is built for", package->origin);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Build> program_build(const Situation& seen) {
  std::optional<Build> newest;
  for (const facts::Framework& framework : seen.facts.software.frameworks) {
    if (!framework.has_cuda || !framework.cuda || seen.facts.is_unused_cpu_build(framework) ||
        (newest && newest->cuda > *framework.cuda))
      continue;
    newest = {
        *framework.cuda,
        false,
        {fmt::format("{} is built for CUDA {}", framework.title(), framework.cuda->text()), framework.origin.source}};
  }
  // A plan says so itself where a build is not known.
  if (newest || seen.facts.source == facts::Source::kMachine || seen.facts.source == facts::Source::kPlan)
    return newest;
  if (const auto build = seen.get(seen.facts.software.build_cuda); build.is_known()) {
    return Build{build.value,
                 build.origin.strength == Strength::kProse || build.contested,
                 {"the program is built for CUDA " + build.value.text(), build.origin.source}};
  }
  for (const facts::Image& image : seen.facts.software.images) {
    if (image.cuda) return guess(*image.cuda, "the image " + image.name + " has", image.origin);
  }
  if (auto build = guess_from_framework(seen)) return build;
  // A framework brings its own runtime, whatever toolkit is installed.
  const auto toolkit = seen.get(seen.facts.software.toolkit_version);
  if (toolkit.is_known() && !seen.has_any({"torch", "jax"}))
    return guess(toolkit.value, "the toolkit is", toolkit.origin);
  const auto named = seen.get(seen.facts.software.named_cuda);
  if (named.is_known() && !named.contested) return guess(named.value, "the text names", named.origin);
  return std::nullopt;
}

facts::Resolved<Version> driver_cuda(const Situation& seen) {
  const auto driver = seen.driver();
  auto cuda = seen.get(seen.facts.driver.cuda);
  const auto by_table = driver.is_known() ? compat::cuda_of_driver(driver.value) : std::nullopt;
  // The probe asks the libcuda that programs get, which may be a newer one for forward compatibility.
  const bool is_probed = cuda.is_known() && cuda.origin.strength == Strength::kProbed;
  if (by_table && !is_probed && (!cuda.is_known() || driver.origin.strength >= cuda.origin.strength)) {
    cuda = driver;
    cuda.value = *by_table;
  }
  // A runtime that finds no driver reports version 0.
  return cuda.value.major() == 0 ? facts::Resolved<Version>() : cuda;
}

std::optional<Version> cuda_of_newest_driver(const std::vector<int>& sms) {
  std::optional<int> last;
  for (const int sm : sms) {
    const auto* architecture = knowledge::find_architecture(sm);
    if (architecture != nullptr && architecture->last_driver && (!last || architecture->last_driver < last))
      last = architecture->last_driver;
  }
  return last ? compat::cuda_of_driver({*last, 0}) : std::nullopt;
}

bool has_forward_compatibility(const Situation& seen) {
  const auto& plan = seen.facts.plan;
  if (!plan || !plan->image || !plan->image->cuda || seen.gpus().empty() || seen.has_any({"consumer-gpu", "gke"}))
    return false;
  return base::includes(knowledge::older_drivers_of_image(*plan->image->cuda), seen.driver().value.major());
}

bool is_build_presumed(const Situation& seen, const facts::Framework& framework) {
  return seen.facts.source == facts::Source::kPlan && seen.facts.plan &&
         base::includes(seen.facts.plan->presumed_builds, framework.name);
}

bool is_meant_for_gpu(const Situation& seen) {
  if (seen.facts.source != facts::Source::kPlan || !seen.facts.plan) return true;
  const facts::Plan& plan = *seen.facts.plan;
  // By its file's name and its folder's.
  const auto words = base::words(
      base::lower(fmt::format("{}/{}", base::file_name(base::folder_of(plan.name)), base::file_name(plan.name))),
      " .-_,/");
  const bool is_for_cpu = base::includes(words, "cpu") || base::includes(words, "docs") || plan.gpus == 0;
  return plan.wants_gpu || (!seen.gpus().empty() && !is_for_cpu);
}

std::vector<const Gpu*> gpus_in_use(const Situation& seen) {
  std::vector<const Gpu*> gpus = seen.visible_gpus();
  if (!gpus.empty()) return gpus;
  for (const Gpu& gpu : seen.gpus()) gpus.push_back(&gpu);
  return gpus;
}

compat::Target target_of(const Situation& seen) {
  compat::Target target;
  for (const Gpu* gpu : gpus_in_use(seen)) {
    if (gpu->sm && !base::includes(target.sms, *gpu->sm)) target.sms.push_back(*gpu->sm);
  }
  const auto cuda = driver_cuda(seen);
  target.driver_cuda = cuda.is_known() ? cuda.value : cuda_of_newest_driver(target.sms);
  if (seen.facts.software.python) {
    target.python = seen.facts.software.python->version;
    target.glibc = seen.facts.software.python->glibc;
  }
  return target;
}

std::optional<DriverFit> driver_fit(const Situation& seen) {
  const auto build = program_build(seen);
  const auto driver = seen.driver();
  const auto cuda = driver_cuda(seen);
  if (!build || !cuda.is_known()) return std::nullopt;
  const std::string name = driver.is_known() ? "driver " + driver.value.text() : "the driver";
  return DriverFit{
      compat::driver_fit(build->cuda, cuda.value),
      *build,
      cuda.contested,
      name,
      {build->evidence, {fmt::format("{} implements CUDA {}", name, cuda.value.text()), cuda.origin.source}}};
}

GpuFit gpu_fit(const Situation& seen, int sm) {
  if (const auto targets = seen.get(seen.facts.software.build_targets); targets.is_known()) {
    return {compat::fit_of_targets(targets.value, sm),
            false,
            {"the build has code for " + targets.value, targets.origin.source}};
  }
  const auto build = program_build(seen);
  if (!build) return {};
  // The table describes Linux wheels.
  const auto* torch = seen.has_any({"windows", "jetson"}) ? nullptr : seen.package("torch");
  for (const auto* wheel : torch == nullptr ? std::vector<const knowledge::FrameworkBuild*>()
                                            : knowledge::builds_of("torch", torch->version)) {
    if (wheel->cuda != build->cuda.release() || wheel->targets.empty()) continue;
    return {
        compat::fit_of_targets(wheel->targets, sm),
        build->is_guess || torch->build.empty(),
        {fmt::format("torch {} for CUDA {} has code for {}", wheel->version.text(), wheel->cuda.text(), wheel->targets),
         torch->origin.source}};
  }
  return {compat::fit_of_toolkit(build->cuda, sm), true, build->evidence};
}

}  // namespace gpuwhy::diagnose
