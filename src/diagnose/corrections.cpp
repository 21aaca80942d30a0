#include "diagnose/corrections.h"

#include <fmt/format.h>

#include "diagnose/install_advice.h"
#include "diagnose/pip_lines.h"
#include "facts/text.h"
#include "knowledge/releases.h"

namespace gpuwhy::diagnose {
namespace {

using compat::FrameworkBuild;
using facts::contains;

// The same release if it has a build that runs.
const FrameworkBuild* better_build(const Case& seen, const facts::Framework& framework) {
  compat::Platform platform = platform_of(seen);
  const FrameworkBuild* same =
      framework.package ? compat::choose_build({framework.name, {}, {{"==", framework.package->version}}}, platform)
                        : nullptr;
  if (same != nullptr) return same;
  const FrameworkBuild* newest = compat::choose_build({framework.name}, platform);
  platform.python.reset();
  return newest != nullptr ? newest : compat::choose_build({framework.name}, platform);
}

// True if a pip option or variable on another line chose this build.
bool has_index_elsewhere(const facts::Framework& framework, const std::string& line) {
  if (!framework.package || framework.name != "torch" ||
      facts::contains_any(line, {"-i ", "-f ", "-url", "-links", "+c"}))
    return false;
  const FrameworkBuild* usual = knowledge::default_build("torch", framework.package->version);
  return usual == nullptr || usual->cuda != framework.cuda;
}

void correct_build(const Case& seen, const facts::Framework& framework, Finding& finding) {
  const FrameworkBuild* build = better_build(seen, framework);
  if (build == nullptr) return;
  const std::string line = line_at(seen, finding.place);
  const auto& image = seen.facts.plan->image;
  if (image && image->origin.source == finding.place) {
    const std::string better = image_for({framework.name}, platform_of(seen), *build);
    finding.fixes = {{"Start from an image whose build fits: " + better}};
    finding.correction = with_replaced(line, image->name, better);
    return;
  }
  compat::Install install{.companions = packages_in_line(line, framework.name), .sms = platform_of(seen).sms};
  std::string elsewhere;
  for (const facts::Package& package : seen.facts.packages) {
    install.companions->push_back(package.name);
    const bool is_companion =
        package.name != framework.name && compat::framework_for({package.name}) == "torch" && framework.name == "torch";
    if (is_companion && package.origin.source != finding.place && finding.cause != "companion-package-mismatch")
      elsewhere += " " + package.origin.source;
  }
  const auto arguments = compat::install_arguments(*build, install);
  std::string advice = fmt::format("Take {} {} for CUDA {}, as in: pip install {}", build->framework,
                                   build->version.text(), build->cuda.text(), facts::join(arguments, " "));
  if (!elsewhere.empty()) advice += ". Its companions must change with it:" + elsewhere;
  if (facts::contains_any(line, {"conda ", "mamba ", "- pytorch"}))
    advice += ". With conda: pytorch-gpu from conda-forge, without cpuonly";
  if (has_index_elsewhere(framework, line) && finding.cause != "companion-package-mismatch") {
    advice += ". Take out the index that another line sets";
  } else {
    finding.correction = with_requirements(line, framework.name, arguments);
  }
  finding.fixes = {{advice}};
}

void correct_libraries(const Case& seen, const facts::Framework& framework, Finding& finding) {
  const auto* build =
      framework.package ? knowledge::default_build(framework.name, framework.package->version) : nullptr;
  const auto& image = seen.facts.plan->image;
  if (build == nullptr || !image) return;
  if (build->brings_cuda) {
    finding.fixes = {{"Let pip bring the matching libraries."}};
    finding.correction =
        with_requirements(line_at(seen, finding.place), framework.name, compat::install_arguments(*build, {}));
  } else if (const std::string better = knowledge::cuda_image(build->cuda, false, build->cudnn); !better.empty()) {
    finding.fixes = {{"Start from an image that has them: " + better}};
    finding.place = image->origin.source;
    finding.correction = with_replaced(line_at(seen, finding.place), image->name, better);
  }
}

}  // namespace

std::string line_at(const Case& seen, const std::string& source) {
  const auto& plan = seen.facts.plan;
  return plan && plan->lines.contains(source) ? plan->lines.at(source) : "";
}

std::string with_replaced(std::string line, std::string_view part, std::string_view replacement, size_t from) {
  const size_t at = line.find(part, from);
  return at == std::string::npos || part.empty() ? "" : line.replace(at, part.size(), replacement);
}

std::string without_path_entry(const std::string& line, const std::string& entry) {
  // It may be written with a variable, as in $CUDA_HOME/compat.
  const size_t name = line.rfind("/" + std::string(facts::words(entry, "/").back()));
  if (name == std::string::npos) return "";
  size_t start = line.find_last_of(":=\"' ", name) + 1;
  size_t end = std::min(line.find_first_of(":\"' ", name), line.size());
  if (line[end] == ':') {
    ++end;
  } else if (start > 0 && line[start - 1] == ':') {
    --start;
  }
  return line.substr(0, start) + line.substr(end);
}

void locate(const Case& seen, Finding& finding) {
  if (!seen.facts.is_planned || !seen.facts.plan || !finding.place.empty()) return;
  finding.place = seen.facts.plan->origin.source;
  for (const Evidence& evidence : finding.evidence) {
    if (seen.facts.plan->lines.contains(evidence.source)) finding.place = evidence.source;
    const auto framework = std::ranges::find_if(seen.facts.frameworks, [&](const facts::Framework& one) {
      return finding.cause == "companion-package-mismatch"
                 ? one.name == "torch"
                 : one.origin.source == evidence.source && contains(evidence.text, one.name);
    });
    if (framework == seen.facts.frameworks.end()) continue;
    return finding.cause == "cuda-library-missing" ? correct_libraries(seen, *framework, finding)
                                                   : correct_build(seen, *framework, finding);
  }
}

}  // namespace gpuwhy::diagnose
