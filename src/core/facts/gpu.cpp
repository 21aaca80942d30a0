#include "core/facts/gpu.h"

#include <fmt/format.h>

#include "core/base/strings.h"

namespace gpuwhy::facts {
namespace {

constexpr size_t kMaxGpus = 256;

std::string_view without_ellipsis(std::string_view name) { return base::trim(name.substr(0, name.find("..."))); }

bool names_agree(const Gpu& a, const Gpu& b) {
  return base::contains(a.name, without_ellipsis(b.name)) || base::contains(b.name, without_ellipsis(a.name));
}

bool is_same(const Gpu& a, const Gpu& b) {
  if (a.ordinal && b.ordinal && a.ordinal != b.ordinal) return false;
  // The address goes first: a MIG instance has its own UUID, and posts often blank them all alike.
  if (!a.pci.empty() && !b.pci.empty()) return a.pci == b.pci;
  if (a.origin.strength == Strength::kProbed) return !a.uuid.empty() && a.uuid == b.uuid;
  if (a.origin.strength != b.origin.strength || !names_agree(a, b)) return false;
  return (!a.index && !a.ordinal) || (!b.index && !b.ordinal) || a.number() == b.number();
}

}  // namespace

std::string pci_key(std::string_view address) {
  const auto parts = base::split(base::trim(address.substr(0, address.find('.'))), ':');
  if (parts.size() < 2) return {};
  const auto part = [&](size_t from_end) {
    return from_end > parts.size() ? 0 : base::leading_number(parts[parts.size() - from_end], 16).value_or(0);
  };
  return fmt::format("{:04x}:{:02x}:{:02x}", part(3), part(2), part(1));
}

void merge_gpu(std::vector<Gpu>& gpus, Gpu gpu) {
  const auto found = std::ranges::find_if(gpus, [&](const Gpu& known) { return is_same(known, gpu); });
  if (found == gpus.end()) {
    if (gpus.size() < kMaxGpus) gpus.push_back(std::move(gpu));
    return;
  }
  if (without_ellipsis(gpu.name).size() > without_ellipsis(found->name).size()) found->name = gpu.name;
  if (found->uuid.empty()) found->uuid = gpu.uuid;
  if (found->pci.empty()) found->pci = gpu.pci;
  if (!gpu.slowdowns.empty()) found->slowdowns = gpu.slowdowns;
  // Evidence should cite the line that shows the GPU's state.
  if (gpu.mode && gpu.origin.strength != Strength::kProbed) found->origin = gpu.origin;
  for_each_optional_field([&](const char*, auto field) {
    if (gpu.*field) (*found).*field = gpu.*field;
  });
}

}  // namespace gpuwhy::facts
