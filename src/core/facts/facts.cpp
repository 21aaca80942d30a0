#include "core/facts/facts.h"

#include <algorithm>

namespace gpuwhy::facts {
namespace {

// All the signs share a budget, which keeps a report within the limits of a snapshot. A sign that comes late still has
// room for a few senders, as the rank at fault may be the last to speak.
bool has_room_for_sighting(const Sign& sign, const std::vector<Sign>& all) {
  constexpr size_t kAlwaysKept = 4;
  constexpr size_t kBudget = 8192;
  size_t total = 0;
  for (const Sign& one : all) total += one.sightings.size();
  return sign.sightings.size() < (total < kBudget ? kMaxSightings : kAlwaysKept);
}

void add_sighting(Sighting sighting, Sign& sign, const std::vector<Sign>& all) {
  const auto is_same = [&](const Sighting& known) { return known.origin.sender.is_same(sighting.origin.sender); };
  if (sighting.origin.sender.is_known() && has_room_for_sighting(sign, all) &&
      std::ranges::none_of(sign.sightings, is_same))
    sign.sightings.push_back(std::move(sighting));
}

}  // namespace

void Facts::add_sign(Sign sign) {
  constexpr int kMaxDetails = 12;
  int details = 0;
  for (Sign& known : logs.signs) {
    if (known.id != sign.id) continue;
    if (known.detail == sign.detail || ++details == kMaxDetails) {
      known.count += sign.count;
      known.last_position = sign.origin.position;
      return add_sighting({std::move(sign.text), std::move(sign.origin)}, known, logs.signs);
    }
  }
  Sign& added = logs.signs.emplace_back(std::move(sign));
  add_sighting({added.text, added.origin}, added, logs.signs);
}

const Sign* Facts::find_sign(std::string_view id) const {
  const auto found = std::ranges::find(logs.signs, id, &Sign::id);
  return found == logs.signs.end() ? nullptr : &*found;
}

std::optional<std::string> Facts::variable(std::string_view name) const {
  const auto found = process.environment.find(name);
  if (found == process.environment.end()) return std::nullopt;
  const auto resolved = found->second.resolve();
  return resolved.is_known() ? std::optional(resolved.value) : std::nullopt;
}

const Gpu* Facts::gpu_with_ordinal(int ordinal) const {
  const auto found = std::ranges::find(hardware.gpus, std::optional(ordinal), &Gpu::ordinal);
  return found == hardware.gpus.end() ? nullptr : &*found;
}

}  // namespace gpuwhy::facts
