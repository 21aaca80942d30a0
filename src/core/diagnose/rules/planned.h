// Shared by the rules for what a file plans.
#pragma once

#include "core/advice/corrections.h"
#include "core/diagnose/verdict.h"

namespace gpuwhy::diagnose {

struct Mending {
  std::string advice;
  std::string correction;  // of the line that the first evidence names
};

// In a post the file may not be the one in use, so there it only lends weight to what the symptoms suggest.
inline void object(const Situation& seen, Verdicts& verdicts, std::string cause, bool is_fault,
                   std::vector<Evidence> evidence, Mending mending) {
  if (seen.facts.source != facts::Source::kPlan) {
    if (is_fault) verdicts.push_back({std::move(cause), Stance::kSupports, std::move(evidence)});
    return;
  }
  std::string place = evidence.front().source;
  verdicts.push_back({std::move(cause),
                      Stance::kShows,
                      std::move(evidence),
                      is_fault ? Standing::kFault : Standing::kWarning,
                      {},
                      {{std::move(mending.advice)}},
                      std::move(place),
                      std::move(mending.correction)});
}

}  // namespace gpuwhy::diagnose
