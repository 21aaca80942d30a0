// PyTorch describes its build in torch/version.py, and links to all the libraries that it needs.
#include "core/base/strings.h"
#include "host/collect/python/layouts/readers.h"

namespace gpuwhy::collect {

std::optional<Layout> torch_layout(const SitePackages& site) {
  const std::string description = site.read("torch/version.py");
  const std::string full_version = assigned_value(description, "__version__");
  const auto version = base::PackageVersion::parse_loosely(full_version);
  if (!version) return std::nullopt;
  Layout layout = start_layout(site, "torch", site.find("torch"));
  facts::Framework& framework = layout.framework;
  const std::string build = base::contains(full_version, "+") ? base::split(full_version, '+').back() : "";
  framework.package = {"torch", version->without_local(), build, framework.origin};
  framework.cuda = base::Version::parse(assigned_value(description, "cuda"));
  framework.has_cuda =
      framework.cuda || (!site.glob("torch/lib/libc10_cuda.so").empty() && assigned_value(description, "hip").empty());
  framework.cudnn = oldest_cudnn(site.find("torch"));
  layout.loads = site.glob_all({"torch/lib/libtorch_global_deps.so", "torch/_C*.so"});
  layout.code = site.glob_all({"torch/lib/libtorch_cuda.so", "torch/lib/libtorch_cuda_cu.so"});
  if (layout.code.empty()) layout.code = site.glob("torch/lib/libtorch.so");
  const std::string start_up = site.read("torch/__init__.py");
  if (base::contains(start_up, "_preload_cuda_deps"))
    layout.wheels = base::contains(start_up, "/proc/self/maps") ? WheelSearch::kFirst : WheelSearch::kLast;
  return layout;
}

}  // namespace gpuwhy::collect
