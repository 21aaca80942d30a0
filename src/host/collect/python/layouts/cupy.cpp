// CuPy has its CUDA release in the name of its distribution, and opens CUDA's libraries while it runs.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "host/collect/python/layouts/readers.h"

namespace gpuwhy::collect {

std::optional<Layout> cupy_layout(const SitePackages& site) {
  const Distribution* distribution = site.find_first({"cupy"});
  if (distribution == nullptr || site.glob("cupy").empty()) return std::nullopt;
  Layout layout = start_layout(site, "cupy", distribution);
  layout.loads = site.glob("cupy_backends/cuda/api/runtime.*so");
  layout.code = site.glob("cupy/cuda/thrust.*so");
  if (distribution->package.version.number().major() >= 14) layout.wheels = WheelSearch::kEverywhere;
  // cupy-cuda12x, or cupy-cuda112
  const std::string digits = distribution->package.name.substr(std::min(distribution->package.name.size(), size_t{9}));
  if (const auto major = base::leading_int(digits.substr(0, 2))) {
    layout.framework.cuda = base::Version(*major, base::leading_int(digits.substr(2)).value_or(0));
    if (*major >= 12 && *major < 80)
      layout.opens = {fmt::format("libnvrtc.so.{}", *major), fmt::format("libcublas.so.{}", *major)};
    if (*major >= 80) layout.framework.cuda = base::Version(*major / 10, *major % 10);
  }
  return layout;
}

}  // namespace gpuwhy::collect
