// A Requirement is what pip is asked for: "name>=2.1,<3", "name[extra]==0.4.30", "name (==2.1.2+cu121)".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/package_version.h"

namespace gpuwhy::base {

// Lower case, with one hyphen for each run of "-", "_" and ".".
std::string package_name(std::string_view spelling);

struct Requirement {
  struct Bound {
    std::string relation;  // "==", "!=", "<", "<=", ">", ">=", "~=" or "==="
    PackageVersion version;
    bool is_prefix = false;  // "2.1.*"
    std::string literal;     // the text after "===", which need not be a version
  };

  std::string name;
  std::vector<std::string> extras;
  std::vector<Bound> bounds;
  std::string build;   // the local version that it asks for: "cu121"
  std::string marker;  // what follows the semicolon

  // It also takes the forms that pip took before 24.1, such as ">=2.1.*" and ">=2.1+cu121".
  static std::optional<Requirement> parse(std::string_view text);

  // By PEP 440, for a version that is installed already. So a pre-release counts: 2.1.0a0 meets ">=2.0".
  bool allows(const PackageVersion& version) const;
  // The same for a version whose build is judged apart: 2.1.2 meets "==2.1.2+cu121".
  bool allows_a_build_of(const PackageVersion& version) const;
  // The same for a version on an index, where the installer passes over pre-releases unless a bound names one.
  bool selects_a_build_of(const PackageVersion& version) const;
  // True if the dotted numbers fit, whatever follows them: 2.1.0a0 then meets "==2.1.0".
  bool allows_number_of(const PackageVersion& version) const;

  // True if it sets an upper limit.
  bool is_capped() const;
  // These two are without a local version.
  std::optional<PackageVersion> pin() const;
  std::optional<PackageVersion> lowest() const;
  std::string text() const;
};

}  // namespace gpuwhy::base
