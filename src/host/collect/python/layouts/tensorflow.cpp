// TensorFlow describes its build in build_info.py and a header, and opens CUDA's libraries while it runs.
#include <fmt/format.h>

#include "core/base/strings.h"
#include "host/collect/python/layouts/readers.h"

namespace gpuwhy::collect {

std::optional<Layout> tensorflow_layout(const SitePackages& site) {
  const std::string description = site.read("tensorflow*/python/platform/build_info.py");
  if (description.empty() || site.glob("tensorflow").empty()) return std::nullopt;
  const Distribution* distribution = site.find_first({"tensorflow-gpu", "tensorflow", "tf-nightly"});
  Layout layout = start_layout(site, "tensorflow", distribution);
  facts::Framework& framework = layout.framework;
  framework.has_cuda = assigned_value(description, "is_cuda_build") != "False";
  const std::string header = site.read("tensorflow*/include/external/local_config_cuda/cuda/cuda/cuda_config.h");
  for (const std::string& cuda :
       {assigned_value(description, "cuda_version"), assigned_value(header, "TF_CUDA_VERSION")}) {
    if (const auto version = base::Version::parse(cuda); version && !framework.cuda)
      framework.cuda = version->release();
  }
  framework.cudnn = oldest_cudnn(distribution);
  layout.loads = site.glob("tensorflow*/libtensorflow_framework.so.?");
  layout.code =
      site.glob_all({"tensorflow/libtensorflow_cc.so.2", "tensorflow*/python/_pywrap_tensorflow_internal.so"});
  // Without any one of these it drops the GPU.
  for (const char* library : {"CUDART", "CUBLAS", "CUFFT", "CUSOLVER", "CUSPARSE", "CUDNN"}) {
    const std::string version = assigned_value(header, fmt::format("TF_{}_VERSION", library));
    if (!version.empty()) layout.opens.push_back(fmt::format("lib{}.so.{}", base::lower(library), version));
  }
  return layout;
}

}  // namespace gpuwhy::collect
