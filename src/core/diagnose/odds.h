// weigh() works out how probable each cause is, given the symptoms and the verdicts.
#pragma once

#include <map>
#include <string>

#include "core/diagnose/verdict.h"

namespace gpuwhy::diagnose {

struct Odds {
  Stance stance = Stance::kDoubts;  // the strongest in its favour
  double factor = 1;                // from what excludes, doubts or favours it
  bool is_candidate = false;        // of some symptom
  bool is_named = false;            // a symptom that mostly has this cause is still best explained by it
  double best_specific = 0;         // its highest probability for any one symptom
  double best_vague = 0;
  double total = 0;  // over all symptoms

  bool is_direct() const { return is_named || stance >= Stance::kShows; }
};

// "Likely" promises four in five.
constexpr double kLikely = 0.8;

std::map<std::string, Odds> weigh(const Situation& seen, const Verdicts& verdicts);

}  // namespace gpuwhy::diagnose
