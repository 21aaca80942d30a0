#include "core/advice/answer.h"

#include "core/advice/corrections.h"
#include "core/advice/parts.h"

namespace gpuwhy::advice {

Answer answer_for(const Facts& facts) {
  const Situation seen(facts);
  diagnose::Diagnosis diagnosis = diagnose::diagnose(seen);
  Answer answer{diagnosis.status};
  for (diagnose::Finding& found : diagnosis.findings) {
    Finding& finding = answer.findings.emplace_back(Finding{std::move(found)});
    locate(seen, finding);
    finding.line = line_at(seen, finding.place);
    add_fixes(seen, finding, answer.findings.size() == 1);
  }
  answer.next_step = next_step(seen, answer);
  answer.notes = notes(seen, answer);
  answer.unchecked = unchecked(seen);
  return answer;
}

}  // namespace gpuwhy::advice
