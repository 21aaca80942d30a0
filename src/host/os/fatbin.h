// This finds the GPU code in a binary's .nv_fatbin section, from its headers alone.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gpuwhy::os {

class FatbinContents {
 public:
  // Damaged data ends the walk.
  void add(std::string_view section);

  // Those that most kernels have, as "sm_80 sm_90a compute_90". A few kernels often have targets of their own.
  std::string common_targets() const;
  // The newest version of PTX, 87 for 8.7, or 0.
  int ptx_version() const { return ptx_version_; }

 private:
  struct Target {
    bool is_ptx = false;
    unsigned sm = 0;
    char suffix = 0;

    auto operator<=>(const Target&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs here
  };

  void add_entries(std::string_view container);

  std::map<Target, size_t> counts_;
  int ptx_version_ = 0;
};

}  // namespace gpuwhy::os
