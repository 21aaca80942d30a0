// What an image would put between a program and the host's driver, and whether it would start there.
#include <fmt/format.h>

#include "core/advice/image_change.h"
#include "core/advice/line_words.h"
#include "core/advice/pip_lines.h"
#include "core/base/strings.h"
#include "core/compat/choice.h"
#include "core/diagnose/case/build.h"
#include "core/diagnose/rules/planned.h"
#include "core/knowledge/hardware.h"
#include "core/knowledge/images.h"

namespace gpuwhy::diagnose {
namespace {

using base::contains;
using facts::Plan;

constexpr std::string_view kGkeFolder = "/usr/local/nvidia/lib64";

bool has_consumer_gpu(const Situation& seen) { return seen.has("consumer-gpu"); }

void stub(const Situation& seen, const Plan& plan, const facts::Resolved<std::string>& path, const std::string& entry,
          bool is_first, Verdicts& verdicts) {
  std::vector<Evidence> evidence = {{"LD_LIBRARY_PATH has " + entry + " when the program runs", path.origin.source}};
  for (const facts::PlanStep& link : plan.stub_links)
    evidence.push_back({link.subject + " leads to the stub", link.origin.source});
  // Without the link it harms only programs that open libcuda.so by that name, and the stubs of cuBLAS and the rest.
  object(seen, verdicts, "stub-libcuda-loaded", is_first || !plan.stub_links.empty(), evidence,
         {"Stubs are for linking: keep them in LIBRARY_PATH, or on the one command that needs them.",
          advice::without_path_entry(advice::line_at(seen, path.origin.source), entry)});
}

void compat(const Situation& seen, const Plan& plan, const facts::Resolved<std::string>& path, const std::string& entry,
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
          advice::without_path_entry(advice::line_at(seen, path.origin.source), entry)});
}

void gke_folder(const Situation& seen, const Plan& plan, const std::optional<facts::Resolved<std::string>>& path,
                Verdicts& verdicts) {
  const std::string value = path ? path->value : "";
  const bool was_dropped = plan.image && plan.image->has_driver_path;
  const bool is_certain = plan.image && (plan.image->is_known || (path && !contains(value, "?")));
  if (contains(value, kGkeFolder) || contains(value, "?") || !plan.wants_gpu || plan.gpus == 0 ||
      !(was_dropped || (seen.has("gke") && is_certain)))
    return;
  const bool is_own_line = path && path->origin.source != plan.image->origin.source;
  const std::string source = is_own_line ? path->origin.source : plan.image->origin.source;
  const std::string line = advice::line_at(seen, source);
  const std::string setting = fmt::format("{}{}{}", value, value.empty() ? "" : ":", kGkeFolder);
  const std::string last = value.substr(value.rfind('/') == std::string::npos ? 0 : value.rfind('/'));
  std::string correction = plan.kind == facts::PlanKind::kImage && !base::trim(line).ends_with('\\')
                               ? line + "\nENV LD_LIBRARY_PATH=" + base::shell_word(setting)
                               : "";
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

void search_path(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
  const auto path = seen.variable("LD_LIBRARY_PATH");
  gke_folder(seen, plan, path, verdicts);
  if (!path) return;
  const auto entries = base::words(path->value, ":");
  for (const std::string& entry : entries) {
    const auto parts = base::words(entry, "/");
    if (parts.empty()) continue;
    if (parts.back() == "stubs") stub(seen, plan, *path, entry, entry == entries.front(), verdicts);
    for (const facts::PlanStep& link : plan.stub_links) {
      if (parts.back() != "stubs" && base::words(base::folder_of(link.subject), "/") == parts)
        object(seen, verdicts, "stub-libcuda-loaded", true,
               {{link.subject + " leads to the stub", link.origin.source},
                {"LD_LIBRARY_PATH has " + entry + " when the program runs", path->origin.source}},
               {"Remove the link after the build step that needs it."});
    }
    // NVIDIA's own images fill compat/lib at start, and only where that works.
    if (base::is_one_of(parts.back(), {"compat", "lib.real"})) compat(seen, plan, *path, entry, verdicts);
  }
}

bool is_drivers(const std::string& package) {
  static const base::Regex driver(
      R"(^(?:nvidia-(?:driver|headless|utils|open(?:-|$)|dkms|compute-utils|\d{3})|libnvidia-(?:compute|ml1)|libcuda1|cuda-drivers|ubuntu-drivers$|cuda_.*\.run|NVIDIA-Linux-|xorg-x11-drv-nvidia|cuda(?:-runtime)?(?:-\d+-\d+)?$))");
  return driver.matches(package);
}

// "cuda" and "cuda-runtime" hold the driver among much else.
bool is_cuda_bundle(const std::string& package) {
  return package.starts_with("cuda") && !package.ends_with(".run") && !contains(package, "drivers");
}

// Without the driver's packages, and with the rest of each bundle.
std::string without_driver(std::string line, const Plan& plan, const std::string& source) {
  const auto words = advice::words_in_line(line);
  bool has_changed = false;
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    const std::string name = word->text.substr(0, word->text.find('='));
    const auto is_it = [&](const facts::PlanStep& step) {
      return step.subject == name && step.origin.source == source;
    };
    if (!is_drivers(name) || std::ranges::none_of(plan.system_packages, is_it)) continue;
    if (name.ends_with(".run") || name == "ubuntu-drivers" || (is_cuda_bundle(name) && name != word->text)) return "";
    const std::string instead = !is_cuda_bundle(name) ? ""
                                : name.starts_with("cuda-runtime")
                                    ? advice::with_replaced(name, "runtime", "libraries")
                                    : advice::with_replaced(name, "cuda", "cuda-toolkit");
    const size_t begin = word->begin - (instead.empty() && word->begin > 0 && line[word->begin - 1] == ' ' ? 1 : 0);
    line.replace(begin, word->end - begin, instead);
    has_changed = true;
  }
  // An empty line would join the next instruction to this one, and only apt takes an empty list.
  static const base::Regex empty_list(R"(\b(?:dnf|yum|zypper|microdnf)\b.*\bin(?:stall)?(?:\s+-\S+)*\s*(?:$|[;&|]))");
  return has_changed && !base::trim(line).empty() && !empty_list.matches(line) ? line : "";
}

void driver_packages(const Situation& seen, const Plan& plan, Verdicts& verdicts) {
  for (const facts::PlanStep& package : plan.system_packages) {
    const bool is_indirect = package.subject == "nvidia-cuda-toolkit";
    if (plan.kind == facts::PlanKind::kJob || (!is_indirect && !is_drivers(package.subject))) continue;
    const bool is_bundle = is_cuda_bundle(package.subject);
    object(seen, verdicts, "libcuda-shadowed", !is_indirect,
           {{package.subject + (is_bundle || is_indirect ? " brings a driver's libraries into the image"
                                                         : " puts a driver's libraries into the image"),
             package.origin.source},
            {"they clash with the host's unless both have the very same version", "inference"}},
           {"Install no driver in an image: the container gets the host's.",
            without_driver(advice::line_at(seen, package.origin.source), plan, package.origin.source)});
    return;
  }
}

// The line with an image that fits. A framework that uses the image's libraries or its nvcc keeps their major release.
std::string other_image(const Situation& seen, const facts::BaseImage& image) {
  const auto suits = [&](const facts::BaseImage& other) {
    const auto is_served = [&](const facts::Framework& framework) {
      const bool is_apart = framework.name == "torch" && !contains(image.name, "devel");
      return is_apart || !framework.cuda || !image.has_maths ||
             (framework.cuda->major() == other.cuda.value_or(Version()).major() &&
              (framework.name == "torch" || other.cudnn == image.cudnn));
    };
    return std::ranges::all_of(seen.facts.software.frameworks, is_served);
  };
  return advice::with_cuda_image(seen, image, advice::other_cuda_image(seen, image, false, suits));
}

// A list's pin gives way to the torch that is there, unless a companion's pin would bring the other back.
std::string without_pin(const Situation& seen, const Plan& plan, const std::string& source) {
  advice::LineEdit edit;
  for (const facts::WrittenRequirement& ask : plan.asks) {
    if (knowledge::is_companion(ask.requirement.name) && ask.requirement.is_capped()) return "";
    if (ask.source == source && ask.requirement.name == "torch" &&
        ask.syntax == facts::WrittenRequirement::Syntax::kLine && ask.requirement.extras.empty() &&
        !ask.order->has_hashes)
      edit.requirements = {{&ask, "torch"}};
  }
  return with_edit(advice::line_at(seen, source), edit);
}

void image_and_driver(const Situation& seen, const facts::BaseImage& image, const Version& cuda, Verdicts& verdicts) {
  const auto driver = driver_cuda(seen);
  if (!driver.is_known() || !seen.driver().is_known()) return;
  const compat::DriverFit fit = compat::driver_fit(cuda, driver.value);
  const int branch = seen.driver().value.major();
  const auto accepted = knowledge::older_drivers_of_image(cuda);
  const bool is_checked = image.checks_driver && !seen.variable("NVIDIA_DISABLE_REQUIRE") && !seen.has("gke");
  // From 12.5 on the exceptions for older drivers leave GeForce out.
  const bool is_refused = is_checked && has_consumer_gpu(seen) && cuda >= Version(12, 5);
  const bool is_unlisted = is_checked && !accepted.empty() && !base::includes(accepted, branch);
  if (fit == compat::DriverFit::kFull || (fit == compat::DriverFit::kMinorOnly && !is_refused && !is_unlisted)) return;
  std::vector<Evidence> evidence = {
      {fmt::format("{} has CUDA {}", image.name, cuda.text()), image.origin.source},
      {fmt::format("driver {} implements CUDA {}", seen.driver().value.text(), driver.value.text()),
       driver.origin.source}};
  evidence.push_back(
      {has_forward_compatibility(seen) && fit == compat::DriverFit::kTooOld
           ? "it runs only through forward compatibility, which the container toolkit may or may not set up"
       : is_checked ? "the container toolkit refuses to start it, by its NVIDIA_REQUIRE_CUDA"
                    : "its libraries do not run on that driver",
       "inference"});
  // A framework that brings its own CUDA does without the image's.
  const bool is_used = is_checked || seen.facts.software.frameworks.empty() || image.is_ngc;
  object(seen, verdicts, "driver-too-old",
         is_refused || (fit == compat::DriverFit::kTooOld && is_used && !has_forward_compatibility(seen)), evidence,
         {fmt::format("Take an image for CUDA {} or older, or have the driver upgraded.", driver.value.text()),
          other_image(seen, image)});
}

void image_and_gpu(const Situation& seen, const facts::BaseImage& image, const Version& cuda, Verdicts& verdicts) {
  constexpr int kTuring = 75;
  const bool is_own = seen.facts.software.frameworks.empty() ||
                      seen.facts.software.frameworks.front().origin.source == image.origin.source;
  for (const Gpu& gpu : seen.gpus()) {
    if (!gpu.sm || !image.has_maths || !is_own) continue;
    const bool was_dropped = image.is_ngc && cuda >= Version(12, 8) && *gpu.sm < kTuring;
    const compat::GpuFit fit = was_dropped ? compat::GpuFit::kTooOld : compat::fit_of_toolkit(cuda, *gpu.sm);
    const bool is_old = fit == compat::GpuFit::kTooOld;
    if ((!is_old && fit != compat::GpuFit::kTooNew) || (!seen.facts.software.frameworks.empty() && !was_dropped))
      continue;
    // A newer GPU may get by with PTX.
    object(
        seen, verdicts, is_old ? "gpu-too-old-for-build" : "gpu-too-new-for-build", is_old,
        {{fmt::format("{} has CUDA {}, and no code for sm_{}", image.name, cuda.text(), *gpu.sm), image.origin.source},
         {fmt::format("{} is sm_{}", gpu.name, *gpu.sm), gpu.origin.source}},
        {is_old ? "Take an image with an older CUDA." : "Take an image with a newer CUDA.", other_image(seen, image)});
  }
}

// Only a warning, as a lock file or a constraint may hold cuDNN back.
void cudnn_and_gpu(const Situation& seen, const facts::PlanStep& framework, Verdicts& verdicts) {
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

void judge_planned_image(const Situation& seen, Verdicts& verdicts) {
  if (!seen.facts.plan || seen.facts.source == facts::Source::kMachine) return;
  const Plan& plan = *seen.facts.plan;
  search_path(seen, plan, verdicts);
  driver_packages(seen, plan, verdicts);
  if (seen.facts.source != facts::Source::kPlan) return;
  for (const facts::PlanStep& replacement : plan.replacements) {
    object(
        seen, verdicts, "framework-replaced", false,
        {{fmt::format("{} takes the place of {}", replacement.subject, replacement.detail), replacement.origin.source}},
        {"Ask for torch in one place only, or for the same release in both.",
         without_pin(seen, plan, replacement.origin.source)});
  }
  if (plan.newest_cudnn) cudnn_and_gpu(seen, *plan.newest_cudnn, verdicts);
  if (!plan.image || !plan.image->cuda) return;
  image_and_driver(seen, *plan.image, *plan.image->cuda, verdicts);
  image_and_gpu(seen, *plan.image, *plan.image->cuda, verdicts);
}

}  // namespace gpuwhy::diagnose
