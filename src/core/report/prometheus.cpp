// For the node exporter's textfile collector. Every label's value is one of our own words or a number.
#include <fmt/format.h>

#include "core/compare/nodes.h"
#include "core/report/report.h"
#include "core/report/words.h"

namespace gpuwhy::report {

std::string prometheus(const facts::Facts& facts, const advice::Answer& answer) {
  std::string text;
  const auto gauge = [&](const char* metric, const char* help) {
    text += fmt::format("# HELP gpuwhy_{0} {1}\n# TYPE gpuwhy_{0} gauge\n", metric, help);
  };
  const compare::NodeState state = compare::state_of(facts, answer);
  gauge("state", "1 for the state of this machine. A GPU that is only busy is no fault.");
  for (int other = 0; other <= static_cast<int>(compare::NodeState::kBusy); ++other)
    text += fmt::format("gpuwhy_state{{state=\"{}\"}} {:d}\n", name(static_cast<compare::NodeState>(other)),
                        other == static_cast<int>(state));
  gauge("finding", "1 for each cause that was found.");
  for (const advice::Finding& finding : answer.findings) {
    if (compare::is_only_busy(finding.cause) || finding.confidence == diagnose::Confidence::kPossible) continue;
    text += fmt::format("gpuwhy_finding{{cause=\"{}\",severity=\"{}\",confidence=\"{}\"}} 1\n", finding.cause,
                        name(finding.severity), name(finding.confidence));
  }
  gauge("gpus", "The GPUs that the driver lists.");
  // A GPU has a record for each MIG instance that CUDA lists, and a series may stand only once.
  const auto is_further_instance = [&](const facts::Gpu& gpu) {
    return gpu.index && &*std::ranges::find(facts.hardware.gpus, gpu.index, &facts::Gpu::index) != &gpu;
  };
  text += fmt::format("gpuwhy_gpus {}\n", std::ranges::count_if(facts.hardware.gpus, std::not_fn(is_further_instance)));
  gauge("gpu_works", "1 if a kernel ran on the GPU, 0 if that failed. Absent if it was not tried.");
  std::map<int, bool> works;
  for (const facts::Outcome& outcome : facts.probes.cuda ? facts.probes.cuda->devices : std::vector<facts::Outcome>()) {
    const facts::Gpu* gpu = facts.gpu_with_ordinal(outcome.gpu.value_or(-1));
    if (gpu != nullptr && outcome.result != facts::Result::kSkipped)
      works.try_emplace(gpu->number(), true).first->second &= !outcome.failed();
  }
  for (const auto& [number, all_work] : works)
    text += fmt::format("gpuwhy_gpu_works{{gpu=\"{}\"}} {:d}\n", number, all_work);
  return text;
}

}  // namespace gpuwhy::report
