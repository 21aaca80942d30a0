#include "core/diagnose/diagnosis.h"

#include "core/diagnose/rank.h"

namespace gpuwhy::diagnose {

Diagnosis diagnose(const Situation& seen) {
  Verdicts verdicts;
  for (const auto judge : {judge_experiments, judge_hardware, judge_service, judge_kernel_module, judge_driver_state,
                           judge_access, judge_visibility, judge_driver_library, judge_device, judge_build,
                           judge_passed_probe, judge_framework_builds, judge_cuda_libraries, judge_companions,
                           judge_program, judge_load, judge_planned_access, judge_planned_image, judge_pod}) {
    judge(seen, verdicts);
  }
  judge_clues(seen, verdicts, knowledge::clues());
  return rank(seen, verdicts);
}

}  // namespace gpuwhy::diagnose
