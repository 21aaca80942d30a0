#include "core/knowledge/condition.h"

#include "core/base/strings.h"

namespace gpuwhy::knowledge {

Condition Condition::from(const Entry& entry) {
  Condition condition;
  for (const std::string& choices : entry.list("when")) condition.when.push_back(base::split(choices, '|'));
  condition.unless = entry.list("unless");
  return condition;
}

}  // namespace gpuwhy::knowledge
