// What an image would put between a program and the host's driver, and whether it would start there.
#include <fmt/format.h>

#include "compat/choice.h"
#include "diagnose/build.h"
#include "diagnose/rules/planned.h"
#include "facts/text.h"
#include "knowledge/hardware.h"
#include "knowledge/images.h"
#include "knowledge/releases.h"

namespace gpuwhy::diagnose {
namespace {

using facts::contains;
using facts::Plan;

constexpr std::string_view kGkeFolder = "/usr/local/nvidia/lib64";

bool has_consumer_gpu(const Case& seen) { return seen.has("consumer-gpu"); }

void stub(const Case& seen, const Plan& plan, const facts::Resolved<std::string>& path, const std::string& entry,
          bool is_first, Verdicts& verdicts) {
  std::vector<Evidence> evidence = {{"LD_LIBRARY_PATH has " + entry + " when the program runs", path.origin.source}};
  for (const facts::Deed& link : plan.stub_links)
    evidence.push_back({link.subject + " leads to the stub", link.origin.source});
  // Without the link it harms only programs that open libcuda.so by that name, and the stubs of cuBLAS and the rest.
  object(seen, verdicts, "stub-libcuda-loaded", is_first || !plan.stub_links.empty(), evidence,
         {"Stubs are for linking: keep them in LIBRARY_PATH, or on the one command that needs them.",
          without_path_entry(line_at(seen, path.origin.source), entry)});
}

void compat(const Case& seen, const Plan& plan, const facts::Resolved<std::string>& path, const std::string& entry,
            Verdicts& verdicts) {
  const auto driver = driver_cuda(seen);
  const auto cuda = plan.image ? plan.image->cuda : std::nullopt;
  const bool is_needless = driver.is_known() && cuda && driver.value.release() > *cuda;
  // An older driver on a data-centre GPU is what it is made for.
  if (driver.is_known() && cuda && driver.value.release() < *cuda && !has_consumer_gpu(seen) && !seen.gpus().empty())
    return;
  const std::string why = has_consumer_gpu(seen) ? "a GeForce refuses that libcuda (error 804)"
                          : is_needless          ? "that libcuda is older than the driver, which refuses it (error 803)"
                                                 : "that libcuda fails on a GeForce and on any newer driver";
  object(seen, verdicts, "compat-libcuda-unsupported", has_consumer_gpu(seen) || is_needless,
         {{"LD_LIBRARY_PATH has " + entry, path.origin.source}, {why, "inference"}},
         {"Leave it off the path: the container toolkit adds it where it works.",
          without_path_entry(line_at(seen, path.origin.source), entry)});
}

void gke_folder(const Case& seen, const Plan& plan, const std::optional<facts::Resolved<std::string>>& path,
                Verdicts& verdicts) {
  const std::string value = path ? path->value : "";
  const bool was_dropped = plan.image && plan.image->has_driver_path;
  const bool is_certain = plan.image && (plan.image->is_known || (path && !contains(value, "?")));
  if (contains(value, kGkeFolder) || contains(value, "?") || !plan.wants_gpu || plan.gpus == 0 ||
      !(was_dropped || (seen.has("gke") && is_certain)))
    return;
  const bool is_own_line = path && path->origin.source != plan.image->origin.source;
  const std::string source = is_own_line ? path->origin.source : plan.image->origin.source;
  const std::string line = line_at(seen, source);
  const std::string setting = fmt::format("{}{}{}", value, value.empty() ? "" : ":", kGkeFolder);
  const std::string last = value.substr(value.rfind('/') == std::string::npos ? 0 : value.rfind('/'));
  std::string correction =
      plan.kind == facts::PlanKind::kImage ? line + "\nENV LD_LIBRARY_PATH=" + facts::shell_word(setting) : "";
  if (const size_t end = line.rfind(last); is_own_line && end != std::string::npos && !last.empty())
    correction = std::string(line).insert(end + last.size(), ":" + std::string(kGkeFolder));
  object(
      seen, verdicts, "driver-library-not-found", seen.has("gke"),
      {{fmt::format("LD_LIBRARY_PATH {} {}", was_dropped ? "is overwritten, and loses" : "lacks", kGkeFolder), source},
       {seen.has("gke") ? "GKE mounts the driver there, and only that path leads to it"
                        : "on GKE, only that path leads to the driver",
        "inference"}},
      {fmt::format("Keep {} in LD_LIBRARY_PATH.", kGkeFolder), correction});
}

void search_path(const Case& seen, const Plan& plan, Verdicts& verdicts) {
  const auto path = seen.variable("LD_LIBRARY_PATH");
  gke_folder(seen, plan, path, verdicts);
  if (!path) return;
  const auto entries = facts::words(path->value, ":");
  for (const std::string& entry : entries) {
    const auto parts = facts::words(entry, "/");
    if (parts.empty()) continue;
    if (parts.back() == "stubs") stub(seen, plan, *path, entry, entry == entries.front(), verdicts);
    for (const facts::Deed& link : plan.stub_links) {
      if (parts.back() != "stubs" && facts::words(facts::folder_of(link.subject), "/") == parts)
        object(seen, verdicts, "stub-libcuda-loaded", true,
               {{link.subject + " leads to the stub", link.origin.source},
                {"LD_LIBRARY_PATH has " + entry + " when the program runs", path->origin.source}},
               {"Remove the link after the build step that needs it."});
    }
    // NVIDIA's own images fill compat/lib at start, and only where that works.
    if (facts::is_one_of(parts.back(), {"compat", "lib.real"})) compat(seen, plan, *path, entry, verdicts);
  }
}

void driver_packages(const Case& seen, const Plan& plan, Verdicts& verdicts) {
  static const knowledge::Regex driver(
      R"(^(?:nvidia-(?:driver|headless|utils|open(?:-|$)|dkms|compute-utils|\d{3})|libnvidia-(?:compute|ml1)|libcuda1|cuda-drivers|ubuntu-drivers$|cuda_.*\.run|NVIDIA-Linux-|xorg-x11-drv-nvidia|cuda(?:-runtime)?(?:-\d+-\d+)?$))");
  for (const facts::Deed& package : plan.system_packages) {
    const bool is_indirect = package.subject == "nvidia-cuda-toolkit";
    if (plan.kind == facts::PlanKind::kJob || (!is_indirect && !driver.matches(package.subject))) continue;
    const bool is_installer = package.subject.ends_with(".run") || package.subject == "ubuntu-drivers";
    const bool is_bundle =
        package.subject.starts_with("cuda") && !is_installer && !contains(package.subject, "drivers");
    const std::string line = line_at(seen, package.origin.source);
    const size_t at = line.find(package.subject);
    const std::string word = at == std::string::npos ? "" : line.substr(at, line.find_first_of(" \t;", at) - at);
    const std::string instead = !is_bundle ? ""
                                : package.subject.starts_with("cuda-runtime")
                                    ? with_replaced(word, "runtime", "libraries")
                                    : with_replaced(word, "cuda", "cuda-toolkit");
    object(seen, verdicts, "libcuda-shadowed", !is_indirect,
           {{package.subject + (is_bundle || is_indirect ? " brings a driver's libraries into the image"
                                                         : " puts a driver's libraries into the image"),
             package.origin.source},
            {"they clash with the host's unless both have the very same version", "inference"}},
           {"Install no driver in an image: the container gets the host's.",
            is_installer ? ""
                         : with_replaced(line, is_bundle || !contains(line, " " + word) ? word : " " + word, instead)});
    return;
  }
}

// The image of the same kind for this CUDA.
std::string other_image(const Case& seen, const facts::BaseImage& image, const Version& cuda) {
  const std::string better = image.is_ngc || !contains(image.name, "nvidia/cuda")
                                 ? ""
                                 : knowledge::cuda_image(cuda, !image.has_maths, std::nullopt);
  const std::string line = better.empty() ? "" : with_replaced(line_at(seen, image.origin.source), image.name, better);
  return contains(image.name, "devel") ? with_replaced(line, "runtime", "devel") : line;
}

void image_and_driver(const Case& seen, const facts::BaseImage& image, const Version& cuda, Verdicts& verdicts) {
  const auto driver = driver_cuda(seen);
  if (!driver.is_known() || !seen.driver().is_known()) return;
  const compat::DriverFit fit = compat::driver_fit(cuda, driver.value);
  const int branch = seen.driver().value.major();
  const auto accepted = knowledge::older_drivers_of_image(cuda);
  const bool is_checked = image.checks_driver && !seen.variable("NVIDIA_DISABLE_REQUIRE") && !seen.has("gke");
  // From 12.5 on the exceptions for older drivers leave GeForce out.
  const bool is_refused = is_checked && has_consumer_gpu(seen) && cuda >= Version(12, 5);
  const bool is_unlisted = is_checked && !accepted.empty() && !facts::includes(accepted, branch);
  if (fit == compat::DriverFit::kFull || (fit == compat::DriverFit::kMinorOnly && !is_refused && !is_unlisted)) return;
  std::vector<Evidence> evidence = {
      {fmt::format("{} has CUDA {}", image.name, cuda.text()), image.origin.source},
      {fmt::format("driver {} implements CUDA {}", seen.driver().value.text(), driver.value.text()),
       driver.origin.source}};
  evidence.push_back(
      {is_bridged(seen) && fit == compat::DriverFit::kTooOld
           ? "it runs only through forward compatibility, which the container toolkit may or may not set up"
       : is_checked ? "the container toolkit refuses to start it, by its NVIDIA_REQUIRE_CUDA"
                    : "its libraries do not run on that driver",
       "inference"});
  // A framework that brings its own CUDA does without the image's.
  const bool is_used = is_checked || seen.facts.frameworks.empty() || image.is_ngc;
  object(seen, verdicts, "driver-too-old",
         is_refused || (fit == compat::DriverFit::kTooOld && is_used && !is_bridged(seen)), evidence,
         {fmt::format("Take an image for CUDA {} or older, or have the driver upgraded.", driver.value.text()),
          other_image(seen, image,
                      image.has_maths && driver.value.major() >= 12 ? Version(driver.value.major(), 0)
                                                                    : driver.value.release())});
}

void image_and_gpu(const Case& seen, const facts::BaseImage& image, const Version& cuda, Verdicts& verdicts) {
  constexpr int kTuring = 75;
  const bool is_own =
      seen.facts.frameworks.empty() || seen.facts.frameworks.front().origin.source == image.origin.source;
  for (const Gpu& gpu : seen.gpus()) {
    if (!gpu.sm || !image.has_maths || !is_own) continue;
    const bool was_dropped = image.is_ngc && cuda >= Version(12, 8) && *gpu.sm < kTuring;
    const compat::GpuFit fit = was_dropped ? compat::GpuFit::kTooOld : compat::fit_of_toolkit(cuda, *gpu.sm);
    const bool is_old = fit == compat::GpuFit::kTooOld;
    if ((!is_old && fit != compat::GpuFit::kTooNew) || (!seen.facts.frameworks.empty() && !was_dropped)) continue;
    // A newer GPU may get by with PTX.
    object(
        seen, verdicts, is_old ? "gpu-too-old-for-build" : "gpu-too-new-for-build", is_old,
        {{fmt::format("{} has CUDA {}, and no code for sm_{}", image.name, cuda.text(), *gpu.sm), image.origin.source},
         {fmt::format("{} is sm_{}", gpu.name, *gpu.sm), gpu.origin.source}},
        {is_old ? "Take an image with an older CUDA." : "Take an image with a newer CUDA.",
         other_image(seen, image, *gpu.sm < 50 ? Version(11, 8) : Version(12, is_old ? 4 : 8))});
  }
}

// Only a warning, as a lock file or a constraint may hold cuDNN back.
void cudnn_and_gpu(const Case& seen, const facts::Deed& framework, Verdicts& verdicts) {
  for (const Gpu& gpu : seen.gpus()) {
    if (!gpu.sm || !compat::cudnn_has_dropped(compat::newest_cudnn_9(), *gpu.sm)) continue;
    object(seen, verdicts, "gpu-too-old-for-build", false,
           {{framework.subject + " takes the newest cuDNN, which has no code for GPUs before sm_75",
             framework.origin.source},
            {fmt::format("{} is sm_{}", gpu.name, *gpu.sm), gpu.origin.source}},
           {fmt::format("Also ask for {}.", compat::kCudnnForOldGpus)});
  }
}

}  // namespace

void judge_planned_image(const Case& seen, Verdicts& verdicts) {
  if (!seen.facts.plan || seen.facts.live) return;
  const Plan& plan = *seen.facts.plan;
  search_path(seen, plan, verdicts);
  driver_packages(seen, plan, verdicts);
  if (!seen.facts.is_planned) return;
  for (const facts::Deed& replacement : plan.replacements) {
    const std::string line = line_at(seen, replacement.origin.source);
    object(
        seen, verdicts, "framework-replaced", false,
        {{fmt::format("{} takes the place of {}", replacement.subject, replacement.detail), replacement.origin.source}},
        {"Ask for torch in one place only, or for the same release in both.",
         facts::lower(facts::trim(line)).starts_with("torch=") ? "torch" : ""});
  }
  if (plan.newest_cudnn) cudnn_and_gpu(seen, *plan.newest_cudnn, verdicts);
  if (!plan.image || !plan.image->cuda) return;
  image_and_driver(seen, *plan.image, *plan.image->cuda, verdicts);
  image_and_gpu(seen, *plan.image, *plan.image->cuda, verdicts);
}

}  // namespace gpuwhy::diagnose
