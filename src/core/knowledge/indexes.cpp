#include "core/knowledge/indexes.h"

#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/data_file.h"

namespace gpuwhy::knowledge {
namespace {

std::optional<Index::Holds> listed_index(const std::string& address) {
  static const auto known = [] {
    std::vector<std::pair<base::Regex, Index::Holds>> all;
    for (const Row& row : read_rows("indexes", {"address", "holds"}))
      all.emplace_back(base::Regex(row.text("address")),
                       row.text("holds") == "pypi" ? Index::Holds::kPypis : Index::Holds::kNothing);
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
  static const base::Regex tagged(R"(torch.*/(cu\d+|cpu)(?:/torch_stable\.html|/(torch\w*))?/?$)");
  static const base::Regex special(R"(nightly|/test/|jetson|jetpack|rocm|\b(?:[cgx]pu|cu\d{2,3}|cuda\w*)\b)");
  const std::string bare = base::lower(bare_address(address));
  const std::string framework = package.starts_with("torch") ? "torch" : framework_of(package);
  if (const auto holds = listed_index(bare)) return {*holds};
  if (const auto match = base::contains_any(bare, {"nightly", "/test/"}) ? std::nullopt : tagged.find(bare)) {
    const bool has_it = framework == "torch" && ((*match)[2].empty() || (*match)[2] == package);
    return {has_it ? Index::Holds::kOneBuild : Index::Holds::kNothing, match->text(1)};
  }
  if (base::contains(bare, framework)) return {Index::Holds::kOtherBuilds};
  const auto is_named = [&](std::string_view other) { return base::contains(bare, other); };
  if (std::ranges::any_of(kFrameworks, is_named)) return {Index::Holds::kNothing};
  return {special.matches(bare) ? Index::Holds::kOtherBuilds : Index::Holds::kAnything};
}

}  // namespace gpuwhy::knowledge
