#include "core/knowledge/indexes.h"

#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/knowledge/data_file.h"
#include "core/knowledge/packages.h"

namespace gpuwhy::knowledge {
namespace {

std::optional<Index::Holds> listed_index(const std::string& address) {
  static const auto known = [] {
    std::vector<std::pair<base::Regex, Index::Holds>> all;
    for (const Row& row : read_rows("indexes", {"address", "holds"}))
      all.emplace_back(base::Regex(row.text("address")),
                       row.text("holds") == "pypi" ? Index::Holds::kAllOfPypi : Index::Holds::kNothing);
    return all;
  }();
  for (const auto& [pattern, holds] : known) {
    if (pattern.matches(address)) return holds;
  }
  return std::nullopt;
}

}  // namespace

std::string bare_address(std::string_view address) {
  std::string bare(address);
  if (const size_t scheme = bare.find("://"); scheme != std::string::npos) {
    const size_t host = scheme + 3;
    if (const size_t sign = bare.rfind('@', bare.find('/', host)); sign != std::string::npos && sign >= host)
      bare.erase(host, sign + 1 - host);
  }
  return bare.substr(0, bare.find('?'));
}

Index index_at(std::string_view address, std::string_view package) {
  static const base::Regex special(R"(nightly|/test/|jetson|jetpack|rocm|\b(?:[cgx]pu|cu\d{2,3}|cuda\w*)\b)");
  const std::string bare = base::lower(bare_address(address));
  const KnownPackage& framework = framework_with_builds_of(package);
  if (const auto holds = listed_index(bare)) return {*holds};
  for (const KnownPackage* owner : known_frameworks()) {
    const auto& pattern = owner->index.pattern;
    const auto match = pattern && !base::contains_any(bare, {"nightly", "/test/"}) ? pattern->find(bare) : std::nullopt;
    if (!match) continue;
    if (owner != &framework) return {Index::Holds::kNothing};
    const std::string_view page = match->groups.size() > 2 ? (*match)[2] : "";
    return {page.empty() || page == package ? Index::Holds::kOneBuild : Index::Holds::kNothing,
            std::string(match->caught())};
  }
  if (base::contains(bare, framework.name)) return {Index::Holds::kOtherBuilds};
  if (names_a_framework(bare)) return {Index::Holds::kNothing};
  return {special.matches(bare) ? Index::Holds::kOtherBuilds : Index::Holds::kAnything};
}

}  // namespace gpuwhy::knowledge
