// This is the part of fields.h that names a plan.
#pragma once

#include "core/facts/field_types.h"
#include "core/facts/plan.h"

namespace gpuwhy::facts {

inline Names names(PlanKind) { return {"image", "packages", "service", "pod", "job"}; }

void fields(Is<BaseImage> auto& it, auto visit) {
  visit("name", it.name);
  visit("is_known", it.is_known);
  visit("cuda", it.cuda);
  visit("has_maths", it.has_maths);
  visit("cudnn", it.cudnn);
  visit("checks_driver", it.checks_driver);
  visit("is_ngc", it.is_ngc);
  visit("has_driver_path", it.has_driver_path);
  fields(it.origin, visit);
}

void fields(Is<PlanStep> auto& it, auto visit) {
  visit("subject", it.subject);
  visit("detail", it.detail);
  fields(it.origin, visit);
}

void fields(Is<Plan> auto& it, auto visit) {
  visit("kind", it.kind);
  visit("name", it.name);
  visit("image", it.image);
  visit("system_packages", it.system_packages);
  visit("stub_links", it.stub_links);
  visit("replacements", it.replacements);
  visit("wants_gpu", it.wants_gpu);
  visit("gpu_hint", it.gpu_hint);
  visit("may_get_gpu_otherwise", it.may_get_gpu_otherwise);
  visit("gpus", it.gpus);
  visit("newest_cudnn", it.newest_cudnn);
  visit("capabilities", it.capabilities);
  visit("shared_memory_mib", it.shared_memory_mib);
  visit("needs_shared_memory", it.needs_shared_memory);
  visit("refused_request", it.refused_request);
  visit("unused_claim", it.unused_claim);
  visit("uses_cdi", it.uses_cdi);
  visit("is_told_to_use_cpu", it.is_told_to_use_cpu);
  visit("has_unknown_build", it.has_unknown_build);
  visit("presumed_builds", it.presumed_builds);
  fields(it.origin, visit);
}

}  // namespace gpuwhy::facts
