// Clues are the rules that are data, in the causes' files and in data/clues.toml.
#include <algorithm>

#include "core/diagnose/rules/rules.h"

namespace gpuwhy::diagnose {

void judge_clues(const Situation& seen, std::span<const knowledge::Clue> clues, Verdicts& verdicts) {
  for (const knowledge::Clue& clue : clues) {
    if (!seen.meets(clue.condition)) continue;
    std::vector<Evidence> evidence;
    for (const auto& choices : clue.condition.when) {
      const std::string& id =
          *std::ranges::find_if(choices, [&](const std::string& choice) { return seen.has(choice); });
      evidence.push_back({seen.sign(id)->text, seen.sign(id)->origin.source});
    }
    if (!evidence.empty()) evidence.push_back({clue.why, "inference"});
    for (const std::string& cause : clue.causes) verdicts.push_back({cause, clue.stance, evidence});
  }
}

}  // namespace gpuwhy::diagnose
