#include "host/os/fatbin.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace gpuwhy::os {
namespace {

template <typename Number>
Number number_at(std::string_view bytes, size_t offset) {
  Number value = 0;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace

void FatbinContents::add(std::string_view section) {
  constexpr std::uint32_t kMagic = 0xBA55ED50;
  constexpr size_t kHeaderBytes = 16;
  constexpr size_t kAlignment = 8;
  while (section.size() >= kHeaderBytes) {
    if (number_at<std::uint64_t>(section, 0) == 0) {
      section.remove_prefix(kAlignment);
      continue;
    }
    const size_t header = number_at<std::uint16_t>(section, 6);
    const auto size = number_at<std::uint64_t>(section, 8);
    if (number_at<std::uint32_t>(section, 0) != kMagic || header < kHeaderBytes || header > section.size() ||
        size > section.size() - header)
      return;
    add_entries(section.substr(header, size));
    section.remove_prefix(std::min((header + size + kAlignment - 1) / kAlignment * kAlignment, section.size()));
  }
}

void FatbinContents::add_entries(std::string_view container) {
  constexpr size_t kEntryBytes = 48;
  constexpr unsigned kLargestSm = 999;
  constexpr std::uint16_t kPtx = 1;
  constexpr std::uint16_t kCubin = 2;
  constexpr std::uint64_t kArchitectureSpecific = 0x100000;
  constexpr std::uint64_t kFamilySpecific = 0x200000;
  while (container.size() >= kEntryBytes) {
    const auto kind = number_at<std::uint16_t>(container, 0);
    const size_t header = number_at<std::uint32_t>(container, 4);
    const auto size = number_at<std::uint64_t>(container, 8);
    if (header < kEntryBytes || header > container.size() || size > container.size() - header) return;
    const auto sm = number_at<std::uint32_t>(container, 28);
    const auto flags = number_at<std::uint64_t>(container, 40);
    const char suffix = (flags & kArchitectureSpecific) != 0 ? 'a' : (flags & kFamilySpecific) != 0 ? 'f' : '\0';
    if ((kind == kPtx || kind == kCubin) && sm <= kLargestSm) ++counts_[{kind == kPtx, sm, suffix}];
    if (kind == kPtx) {
      ptx_version_ = std::max(ptx_version_,
                              10 * number_at<std::uint16_t>(container, 26) + number_at<std::uint16_t>(container, 24));
    }
    container.remove_prefix(header + size);
  }
}

std::string FatbinContents::common_targets() const {
  // In real wheels a full target has at least a third as many kernels as the fullest, and a partial one a seventh.
  constexpr size_t kRarity = 5;
  size_t most = 0;
  for (const auto& [target, count] : counts_) most = std::max(most, count);
  std::string text;
  for (const auto& [target, count] : counts_) {
    if (count * kRarity < most) continue;
    text.append(text.empty() ? "" : " ").append(target.is_ptx ? "compute_" : "sm_").append(std::to_string(target.sm));
    if (target.suffix != 0) text += target.suffix;
  }
  return text;
}

}  // namespace gpuwhy::os
