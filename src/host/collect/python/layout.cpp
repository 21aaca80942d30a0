#include "host/collect/python/layout.h"

#include "host/collect/python/layouts/readers.h"

namespace gpuwhy::collect {
namespace {

std::optional<Layout> own_layout(std::string_view package, const SitePackages& site) {
  if (package == "torch") return torch_layout(site);
  if (package == "tensorflow") return tensorflow_layout(site);
  if (package == "jax") return jax_layout(site);
  if (package == "cupy") return cupy_layout(site);
  if (package == "onnxruntime") return onnxruntime_layout(site);
  return std::nullopt;
}

}  // namespace

std::optional<Layout> read_layout(const knowledge::KnownPackage& package, const SitePackages& site) {
  auto layout = own_layout(package.name, site);
  if (!layout) return layout;
  for (const knowledge::KnownPackage& other : knowledge::known_packages()) {
    if (other.extends != package.name || !site.has(other.name)) continue;
    const std::string& files = other.binaries.extensions;
    layout->extensions.push_back(
        {other.name, other.module, files.empty() ? std::vector<std::string>() : site.glob(files)});
  }
  return layout;
}

}  // namespace gpuwhy::collect
