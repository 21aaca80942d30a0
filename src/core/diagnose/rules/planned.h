// A file that plans an environment is checked alike whether it is linted or quoted in a post. These functions turn
// such checks into a rule for each of the two.
#pragma once

#include "core/diagnose/rules/rules.h"

namespace gpuwhy::diagnose {

struct Objection {
  std::string cause;
  bool is_fault = false;
  std::vector<Evidence> evidence;
  action::LineChange change;  // of the line that the first evidence names
};

using Objections = std::vector<Objection>;
using PlanCheck = void(const Situation&, const facts::Plan&, Objections&);

Rule rule_for_linted_file(std::vector<PlanCheck*> checks);
// The file may not be the one in use, so it only lends weight to what the symptoms suggest.
Rule rule_for_quoted_file(std::vector<PlanCheck*> checks);

}  // namespace gpuwhy::diagnose
