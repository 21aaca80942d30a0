#include "diagnose/advice.h"
#include "diagnose/pod_commands.h"
#include "facts/text.h"
#include "facts/visibility.h"
#include "knowledge/clues.h"

namespace gpuwhy::diagnose {
namespace {

using knowledge::Step;

const Step& confirmation(const Finding& finding) { return knowledge::page(knowledge::cause(finding.cause)).confirm; }

std::optional<Step> best_question(const Case& seen, const Diagnosis& diagnosis) {
  std::optional<Step> best;
  double best_cover = 0;
  for (const knowledge::Question& question : knowledge::questions()) {
    const bool already_run = seen.facts.live && question.step.command == "gpuwhy check";
    if (already_run || !seen.meets(question.condition)) continue;
    double cover = 0;
    for (const Finding& finding : diagnosis.findings)
      cover += facts::includes(question.separates, finding.cause) ? finding.weight : 0;
    if (cover > best_cover) {
      best_cover = cover;
      best = question.step;
    }
  }
  const Finding& first = diagnosis.findings.front();
  return best_cover >= first.weight ? best : confirmation(first);
}

std::optional<Step> choose_step(const Case& seen, const Diagnosis& diagnosis) {
  if (diagnosis.status == Status::kOk || diagnosis.status == Status::kWarning) return std::nullopt;
  if (seen.facts.program && !seen.facts.live && diagnosis.findings.empty()) return std::nullopt;
  if (facts::is_allocation_unknown(seen.facts) && !seen.is_failing() && diagnosis.status == Status::kUnknown) {
    return Step{std::string("GPUs are reachable, but nothing says that this ") + (seen.has("cluster") ? "job" : "pod") +
                    " was given one, so none was tried. If one is yours, put its UUID in CUDA_VISIBLE_DEVICES and "
                    "check again. This lists them.",
                "nvidia-smi -L"};
  }
  if (seen.facts.test && !seen.is_failing() && diagnosis.status == Status::kUnknown) return std::nullopt;
  if (seen.has("waits-for-ranks") && diagnosis.status != Status::kFault)
    return Step{
        "Compare the ranks' Python stacks: the one that is elsewhere holds up the rest. If all are in the same call, "
        "rerun with NCCL's log on.",
        "export NCCL_DEBUG=INFO"};
  if (seen.has("waits-for-kernel") && diagnosis.status != Status::kFault)
    return Step{
        "It waits for work on the GPU, or for another rank. Rerun with each launch waited for: the stack then shows "
        "which.",
        "export CUDA_LAUNCH_BLOCKING=1"};
  if (diagnosis.findings.empty() || diagnosis.findings.front().severity == Severity::kWarning) {
    for (const facts::Framework& framework : seen.facts.frameworks) {
      if (framework.failure() == nullptr || !seen.facts.python) continue;
      return Step{"The driver works. Repeat the step that failed, to see its whole error.",
                  facts::shell_word(seen.facts.python->executable) + " -X faulthandler -c " +
                      facts::shell_word("import " + framework.name)};
    }
    if (seen.facts.program)
      return Step{"The driver works for a small program. Try the frameworks too.", "gpuwhy check"};
    if (seen.facts.live)
      return Step{"No kernel could be run. See what was not checked, and what holds the GPUs.", "nvidia-smi"};
    if (seen.has("pod-examined"))
      return Step{
          "The pod could not be checked from inside. Its events may tell more; else run gpuwhy check in its image, as "
          "an init container.",
          "kubectl describe pod POD"};
    return Step{"Run gpuwhy where the program fails, or pass the whole error together with the output of nvidia-smi.",
                "gpuwhy check"};
  }
  const Finding& first = diagnosis.findings.front();
  if (first.confidence >= Confidence::kCertain) return std::nullopt;
  if (seen.facts.live && !seen.fails_above_driver() && seen.has("container") &&
      knowledge::cause(first.cause).layer <= knowledge::Layer::kKernel) {
    return Step{
        "Nothing in the container accounts for it. Copy gpuwhy to the host and run it there: the same failure proves "
        "that it is the host's.",
        "gpuwhy check --quick"};
  }
  return first.confidence == Confidence::kLikely ? confirmation(first) : best_question(seen, diagnosis);
}

}  // namespace

std::optional<Step> next_step(const Case& seen, const Diagnosis& diagnosis) {
  auto step = choose_step(seen, diagnosis);
  if (step) name_the_pod(seen, step->text, step->command);
  return step;
}

}  // namespace gpuwhy::diagnose
