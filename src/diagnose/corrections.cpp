#include "diagnose/corrections.h"

#include <fmt/format.h>

#include "diagnose/install_advice.h"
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

// Puts the new requirements in place of those that the line has, and drops its index.
std::string with_requirements(const std::string& line, const std::vector<std::string>& arguments) {
  static const knowledge::Regex index(R"(\s(?:--(?:extra-)?index-url|-i|-f|--find-links)[= ]\s*\S+)");
  static const knowledge::Regex wish(
      R"((^|[\s"'])(?:(?:torch(?:vision|audio)?|tensorflow|jax|cupy|onnxruntime)(?:[-_](?:cpu|gpu|cuda\w+))?)(?:\[[\w,-]+\])?(?:\s*[=<>~!]=?\s*[\w.+*${}]+,?)*($|[\s"';]))");
  std::string text = line;
  while (const auto match = index.find(text)) text.erase(match->begin, match->end - match->begin);
  const auto first = wish.find(text);
  if (!first) return "";
  const size_t at = first->begin + (*first)[1].size();
  const bool is_command = contains(text, "install") || facts::trim(text).ends_with('\\') || contains(text, "&&");
  const bool is_quoted = facts::is_one_of((*first)[1], {"\"", "'"});
  std::string rest = text.substr(first->end - (*first)[2].size() + (is_quoted && is_command ? 1 : 0));
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const std::string& argument : arguments) words.push_back(is_command ? facts::shell_word(argument) : argument);
  if (!is_command) return text.substr(0, at) + words.front() + rest;
  while (const auto match = wish.find(rest))
    rest.replace(match->begin, match->end - match->begin,
                 facts::is_one_of((*match)[2], {" ", ";"}) ? match->text(2) : "");
  return text.substr(0, at - (is_quoted ? 1 : 0)) + facts::join(words, " ") + rest;
}

void correct_build(const Case& seen, const facts::Framework& framework, Finding& finding) {
  const FrameworkBuild* build = better_build(seen, framework);
  if (build == nullptr) return;
  compat::Install install{.companions = std::vector<std::string>(), .sms = platform_of(seen).sms};
  for (const facts::Package& package : seen.facts.packages) install.companions->push_back(package.name);
  const auto arguments = compat::install_arguments(*build, install);
  const std::string line = line_at(seen, finding.place);
  const auto& image = seen.facts.plan->image;
  finding.fixes = {{fmt::format("Take {} {} for CUDA {}, as in: pip install {}", build->framework,
                                build->version.text(), build->cuda.text(), facts::join(arguments, " "))}};
  if (image && image->origin.source == finding.place) {
    const std::string better = image_for({framework.name}, platform_of(seen), *build);
    finding.fixes = {{"Start from an image whose build fits: " + better}};
    finding.correction = with_replaced(line, image->name, better);
    return;
  }
  auto own = arguments;
  const auto companion = std::ranges::find_if(arguments, [&](const std::string& argument) {
    return argument.starts_with("torch") && !argument.starts_with("torch=") && !contains(line, "torch=") &&
           contains(line, argument.substr(0, argument.find('=')));
  });
  if (companion != arguments.end() && !contains(line, "install")) own = {*companion};
  finding.correction = with_requirements(line, own);
  if (facts::starts_with_any(facts::trim(line), {"- pytorch", "- cpuonly"}) && finding.cause == "cpu-only-build")
    finding.fixes = {{"Take cpuonly out, and ask for a CUDA build: pytorch-gpu from conda-forge."}};
  // A requirements file takes its index on a line of its own.
  if (finding.correction == arguments.front() && !build->index.empty())
    finding.correction.insert(0, with_replaced(build->index + "\n", build->index.substr(0, build->index.find(' ')),
                                               build->tag.empty() ? "--find-links" : "--extra-index-url"));
}

void correct_libraries(const Case& seen, const facts::Framework& framework, Finding& finding) {
  const auto* build =
      framework.package ? knowledge::default_build(framework.name, framework.package->version) : nullptr;
  const auto& image = seen.facts.plan->image;
  if (build == nullptr || !image) return;
  if (build->brings_cuda) {
    finding.fixes = {{"Let pip bring the matching libraries."}};
    finding.correction = with_requirements(line_at(seen, finding.place), compat::install_arguments(*build, {}));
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

std::string with_replaced(std::string line, std::string_view part, std::string_view replacement) {
  const size_t at = line.find(part);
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
