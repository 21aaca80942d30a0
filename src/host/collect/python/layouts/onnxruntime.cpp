// ONNX Runtime has its CUDA code in one provider, which only the GPU distribution brings.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "host/collect/python/layouts/readers.h"

namespace gpuwhy::collect {

std::optional<Layout> onnxruntime_layout(const SitePackages& site) {
  const Distribution* distribution = site.find_first({"onnxruntime-gpu", "onnxruntime"});
  if (distribution == nullptr || site.glob("onnxruntime/capi").empty()) return std::nullopt;
  Layout layout = start_layout(site, "onnxruntime", distribution);
  facts::Framework& framework = layout.framework;
  layout.loads = layout.code = site.glob("onnxruntime/capi/libonnxruntime_providers_cuda.so");
  const std::string description = site.read("onnxruntime/capi/build_and_package_info.py");
  // The CPU's distribution writes the same files, and the later one wins.
  const bool is_overwritten = site.has("onnxruntime") && site.has("onnxruntime-gpu") &&
                              assigned_value(description, "package_name") == "onnxruntime";
  if (is_overwritten) framework.package = site.find("onnxruntime")->package;
  framework.has_cuda = !layout.loads.empty() && !is_overwritten;
  framework.cuda = base::Version::parse(assigned_value(description, "cuda_version"));
  framework.cudnn = oldest_cudnn(distribution);
  if (framework.cudnn) layout.opens = {fmt::format("libcudnn.so.{}", framework.cudnn->major())};
  if (base::contains(site.read("onnxruntime/__init__.py"), "def preload_dlls")) layout.wheels = WheelSearch::kOnRequest;
  return layout;
}

}  // namespace gpuwhy::collect
