#include "core/diagnose/odds.h"

#include <algorithm>
#include <cmath>

namespace gpuwhy::diagnose {
namespace {

using Table = std::map<std::string, Odds>;

// These stand against shares of at most 100.
constexpr double kSupportedWeight = 500;
constexpr double kDirectWeight = 2500;
constexpr double kCertainWeight = 20000;
constexpr double kFavoured = 4;
constexpr double kDoubted = 0.15;
constexpr double kMaxFactor = kFavoured * kFavoured;
constexpr int kDominantShare = 70;
constexpr double kVagueDiscount = 0.2;

Table gather(const Verdicts& verdicts) {
  Table table;
  for (const Verdict& verdict : verdicts) {
    Odds& odds = table[verdict.cause];
    // A warning is no reason to think that it caused the failure.
    odds.stance = std::max(odds.stance, verdict.standing == Standing::kWarning ? Stance::kDoubts : verdict.stance);
    if (verdict.stance == Stance::kExcludes) odds.factor = 0;
    if (verdict.stance == Stance::kDoubts) odds.factor *= kDoubted;
    if (verdict.stance == Stance::kFavours) odds.factor *= kFavoured;
  }
  for (auto& [cause, odds] : table) odds.factor = std::min(odds.factor, kMaxFactor);
  return table;
}

void let_residuals_yield(Table& table) {
  const auto is_rival = [](const auto& entry) {
    const Odds& odds = entry.second;
    return odds.is_candidate && odds.factor > 0 && odds.stance >= Stance::kSupports &&
           !knowledge::cause(entry.first).residual;
  };
  if (std::ranges::none_of(table, is_rival)) return;
  for (auto& [cause, odds] : table) {
    if (knowledge::cause(cause).residual && odds.stance == Stance::kSupports) odds.stance = Stance::kFavours;
  }
}

double weight(const Odds& odds, int share) {
  constexpr double kShareTieBreak = 5;
  if (odds.stance >= Stance::kCertain) return kCertainWeight;
  if (odds.is_direct()) return kDirectWeight + kShareTieBreak * share;
  if (odds.stance == Stance::kSupports) return (kSupportedWeight + kShareTieBreak * share) * std::sqrt(odds.factor);
  return share * odds.factor;
}

// A probe is our own program, so what lies above the layer that it tests cannot be why it fails.
knowledge::Layer highest_layer_in_play(const Situation& seen) {
  if (seen.facts.source == facts::Source::kMachine && (seen.cuda_failure() != nullptr || seen.facts.probes.test) &&
      !seen.facts.job.program)
    return knowledge::Layer::kDevice;
  return seen.facts.source == facts::Source::kMachine && !seen.facts.job.program ? knowledge::Layer::kFramework
                                                                                 : knowledge::Layer::kProgram;
}

std::map<std::string, double> probabilities(const Situation& seen, const knowledge::SignKind& symptom,
                                            const Table& table) {
  constexpr double kAlwaysUnknown = 2;
  std::map<std::string, double> result;
  double unknown = symptom.unknown_share();
  double sum = 0;
  for (const auto& [cause, share] : symptom.candidates) {
    if (knowledge::cause(cause).layer > highest_layer_in_play(seen)) {
      unknown += share;
    } else {
      sum += result[cause] = weight(table.at(cause), share);
    }
  }
  for (auto& [cause, value] : result) value /= sum + std::max(unknown, kAlwaysUnknown);
  return result;
}

// With only a faint symptom, what the circumstances point at is worth naming, though as no more than possible.
void offer_circumstances(const Situation& seen, Table& table) {
  constexpr double kFaintWeight = 0.05;
  const bool says_nothing = seen.has("person-writes") && !seen.is_failing() && !seen.shows_working_gpu();
  if (!says_nothing && std::ranges::none_of(seen.symptoms(), &knowledge::SignKind::faint)) return;
  const bool is_all = std::ranges::all_of(seen.symptoms(), &knowledge::SignKind::faint);
  for (auto& [cause, odds] : table) {
    const double weight = odds.stance >= Stance::kSupports            ? kFaintWeight
                          : odds.stance == Stance::kFavours && is_all ? kFaintWeight / 2
                                                                      : 0;
    if (!odds.is_candidate) odds.total += weight * std::min(odds.factor, 1.0);
  }
}

// A symptom that is told in words yields to one that a program printed.
bool is_telling(const Situation& seen, const knowledge::SignKind& symptom) {
  const auto is_printed = [&](const knowledge::SignKind* kind) {
    return !kind->vague && seen.sign(kind->id)->origin.strength != facts::Strength::kProse;
  };
  return is_printed(&symptom) || (!symptom.vague && std::ranges::none_of(seen.symptoms(), is_printed));
}

}  // namespace

Table weigh(const Situation& seen, const Verdicts& verdicts) {
  Table table = gather(verdicts);
  for (const auto* symptom : seen.symptoms()) {
    for (const auto& [cause, share] : symptom->candidates) table[cause].is_candidate = true;
  }
  let_residuals_yield(table);

  // What one symptom names outright accounts for the less telling ones too.
  std::vector<std::string> named;
  for (const auto* symptom : seen.symptoms()) {
    for (const auto& [cause, probability] : probabilities(seen, *symptom, table)) {
      if (probability >= kLikely && symptom->candidates.at(cause) >= kDominantShare && is_telling(seen, *symptom))
        named.push_back(cause);
    }
  }
  for (const std::string& cause : named) table[cause].is_named = true;

  const bool has_specific = std::ranges::any_of(seen.symptoms(), [](const auto* symptom) { return !symptom->vague; });
  for (const auto* symptom : seen.symptoms()) {
    for (const auto& [cause, probability] : probabilities(seen, *symptom, table)) {
      Odds& odds = table[cause];
      double& best = is_telling(seen, *symptom) ? odds.best_specific : odds.best_vague;
      best = std::max(best, probability);
      odds.total += probability * (has_specific && !is_telling(seen, *symptom) ? kVagueDiscount : 1);
    }
  }
  offer_circumstances(seen, table);
  return table;
}

}  // namespace gpuwhy::diagnose
