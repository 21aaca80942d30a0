// What pip is asked for: "torch>=2.1,<3", "jax[cuda12]==0.4.30", "torch (==2.1.2+cu121)".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.h"

namespace gpuwhy::base {

// Lower case, with one hyphen for each run of "-", "_" and ".".
std::string package_name(std::string_view spelling);

struct Requirement {
  struct Bound {
    std::string relation;  // "==", "!=", "<", "<=", ">", ">=" or "~="
    Version version;
    bool is_prefix = false;  // "2.1.*"
  };

  std::string name;
  std::vector<std::string> extras;
  std::vector<Bound> bounds;
  std::string build;   // the local part of a pin: "cu121"
  std::string marker;  // what follows the semicolon

  // Pre-release and post-release suffixes are ignored.
  static std::optional<Requirement> parse(std::string_view text);

  bool allows(const Version& version) const;
  // True if it sets an upper limit.
  bool is_capped() const;
  std::optional<Version> pin() const;
  std::optional<Version> lowest() const;
  std::string text() const;
};

}  // namespace gpuwhy::base
