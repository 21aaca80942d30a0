// JAX has its CUDA code in a plugin, or in jaxlib in older releases, and opens CUDA's libraries while it runs.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "host/collect/python/layouts/readers.h"

namespace gpuwhy::collect {

std::optional<Layout> jax_layout(const SitePackages& site) {
  if (!site.has("jax") || site.glob("jax").empty()) return std::nullopt;
  Layout layout = start_layout(site, "jax", site.find("jax"));
  facts::Framework& framework = layout.framework;
  layout.loads = site.glob("jax_plugins/xla_cuda*/xla_cuda_plugin.so");
  // Before the plugins, CUDA was built into jaxlib.
  if (layout.loads.empty() && !site.glob("jaxlib/cuda/*.so").empty())
    layout.loads = site.glob("jaxlib/xla_extension.so");
  framework.has_cuda = !layout.loads.empty() || site.find_first({"jax-cuda"}) != nullptr;
  if (layout.loads.empty()) return layout;
  layout.loads.resize(1);
  layout.code = layout.loads;
  const std::string tag = site.has("jaxlib") ? site.find("jaxlib")->package.build : "";
  for (const int major : {11, 12, 13}) {
    const std::string name = fmt::format("cuda{}", major);
    if (!base::contains(layout.loads.front(), "xla_" + name) && !tag.starts_with(name)) continue;
    framework.cuda = base::Version(major, 0);
    for (const auto* build : knowledge::builds_of("jax", site.find("jax")->package.version)) {
      if (build->cuda.major() == major) framework.cuda = build->cuda;
    }
    framework.cudnn = oldest_cudnn(site.find("jax-" + name + "-plugin"));
    if (major == 11) continue;
    layout.opens = {fmt::format("libcudart.so.{}", major), fmt::format("libcublas.so.{}", major),
                    fmt::format("libcufft.so.{}", major - 1), fmt::format("libcusolver.so.{}", major - 1),
                    "libcusparse.so.12"};
  }
  if (framework.cudnn) layout.opens.push_back(fmt::format("libcudnn.so.{}", framework.cudnn->major()));
  const bool preloads = base::contains(site.read("jax_plugins/xla_cuda*/__init__.py"), "_load_nvidia_libraries");
  layout.wheels = preloads ? WheelSearch::kFirst : WheelSearch::kLast;
  return layout;
}

}  // namespace gpuwhy::collect
