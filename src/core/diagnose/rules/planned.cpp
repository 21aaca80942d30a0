#include "core/diagnose/rules/planned.h"

namespace gpuwhy::diagnose {
namespace {

Objections objections_of(const Situation& seen, const std::vector<PlanCheck*>& checks) {
  Objections objections;
  if (!seen.facts.plan) return objections;
  for (PlanCheck* check : checks) check(seen, *seen.facts.plan, objections);
  return objections;
}

}  // namespace

Rule rule_for_linted_file(std::vector<PlanCheck*> checks) {
  const auto judge = [checks = std::move(checks)](const Situation& seen, Verdicts& verdicts) {
    for (const Objection& one : objections_of(seen, checks)) {
      verdicts.push_back({one.cause,
                          Stance::kShows,
                          one.evidence,
                          one.is_fault ? Standing::kFault : Standing::kWarning,
                          {},
                          action::ChangeLine{one.evidence.front().source, one.change}});
    }
  };
  return {judge, {kPlan}};
}

Rule rule_for_quoted_file(std::vector<PlanCheck*> checks) {
  const auto judge = [checks = std::move(checks)](const Situation& seen, Verdicts& verdicts) {
    for (const Objection& one : objections_of(seen, checks)) {
      if (one.is_fault) verdicts.push_back({one.cause, Stance::kSupports, one.evidence});
    }
  };
  return {judge, {kText}};
}

}  // namespace gpuwhy::diagnose
