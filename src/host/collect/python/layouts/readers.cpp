#include "host/collect/python/layouts/readers.h"

#include <fmt/format.h>

#include "core/base/pattern.h"

namespace gpuwhy::collect {

Layout start_layout(const SitePackages& site, const char* name, const Distribution* distribution) {
  Layout layout{{.name = name, .origin = {site.glob(name).front()}}};
  if (distribution != nullptr) layout.framework.package = distribution->package;
  return layout;
}

std::string assigned_value(const std::string& text, std::string_view name) {
  const base::Regex assignment(
      fmt::format(R"((?m-i)(?:^{0}(?:: [^=\n]+)? = |\('{0}', |'{0}': |^#define {0} )['"]?([\w.+]+))", name));
  const auto match = assignment.find(text);
  return match && (*match)[1] != "None" ? match->text(1) : "";
}

std::optional<base::Version> oldest_cudnn(const Distribution* distribution) {
  if (distribution == nullptr) return std::nullopt;
  for (const base::Requirement& requirement : distribution->requirements) {
    const auto lowest = requirement.name.starts_with("nvidia-cudnn") ? requirement.lowest() : std::nullopt;
    if (lowest) return lowest->release();
  }
  return std::nullopt;
}

}  // namespace gpuwhy::collect
