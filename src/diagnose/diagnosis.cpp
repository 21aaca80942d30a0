#include "diagnose/diagnosis.h"

#include "diagnose/advice.h"
#include "diagnose/corrections.h"
#include "diagnose/rank.h"

namespace gpuwhy::diagnose {

Diagnosis diagnose(const facts::Facts& facts) {
  const Case seen(facts);
  Verdicts verdicts;
  for (const auto judge : {judge_experiments, judge_hardware, judge_service, judge_kernel_module, judge_driver_state,
                           judge_access, judge_visibility, judge_driver_library, judge_device, judge_build,
                           judge_passed_probe, judge_framework_builds, judge_cuda_libraries, judge_companions,
                           judge_program, judge_load, judge_planned_access, judge_planned_image, judge_pod}) {
    judge(seen, verdicts);
  }
  judge_clues(seen, verdicts, knowledge::clues());
  Diagnosis diagnosis = rank(seen, verdicts);
  for (Finding& finding : diagnosis.findings) {
    locate(seen, finding);
    finding.line = line_at(seen, finding.place);
    add_fixes(seen, finding, &finding == &diagnosis.findings.front());
  }
  diagnosis.next_step = next_step(seen, diagnosis);
  diagnosis.notes = notes(seen, diagnosis);
  diagnosis.unchecked = unchecked(seen);
  return diagnosis;
}

}  // namespace gpuwhy::diagnose
