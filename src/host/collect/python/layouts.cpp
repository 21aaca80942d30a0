#include "host/collect/python/layouts.h"

#include <fmt/format.h>

#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "core/knowledge/builds.h"

namespace gpuwhy::collect {
namespace {

using base::Version;

// The value in "NAME = 'VALUE'", "NAME: type = 'VALUE'", "('NAME', 'VALUE')" or "#define NAME "VALUE"".
std::string setting(const std::string& text, std::string_view name) {
  const base::Regex assignment(
      fmt::format(R"((?m-i)(?:^{0}(?:: [^=\n]+)? = |\('{0}', |'{0}': |^#define {0} )['"]?([\w.+]+))", name));
  const auto match = assignment.find(text);
  return match && (*match)[1] != "None" ? match->text(1) : "";
}

class Site {
 public:
  Site(const os::Root& root, const Interpreter& interpreter) : root_(root), interpreter_(interpreter) {}

  // Those in the first folder of the path that has any.
  std::vector<std::string> glob(std::string_view pattern) const {
    for (const std::string& folder : interpreter_.path) {
      auto paths = os::Root(root_.locate(folder)).glob("/" + std::string(pattern));
      for (std::string& path : paths) path.insert(0, folder);
      if (!paths.empty()) return paths;
    }
    return {};
  }
  std::vector<std::string> glob_all(std::initializer_list<std::string_view> patterns) const {
    std::vector<std::string> all;
    for (const std::string_view pattern : patterns) {
      for (std::string& path : glob(pattern)) all.push_back(std::move(path));
    }
    return all;
  }
  std::string read(std::string_view pattern) const {
    const auto paths = glob(pattern);
    return paths.empty() ? "" : root_.read(paths.front()).text;
  }
  const Distribution* distribution(std::initializer_list<std::string_view> name_starts) const {
    for (const std::string_view start : name_starts) {
      for (const Distribution& one : interpreter_.distributions) {
        if (one.package.name.starts_with(start)) return &one;
      }
    }
    return nullptr;
  }
  bool has(std::string_view package) const { return interpreter_.find(package) != nullptr; }

  Layout start(const char* name, const Distribution* distribution) const {
    Layout layout{{.name = name, .origin = {glob(name).front()}}};
    if (distribution != nullptr) layout.framework.package = distribution->package;
    return layout;
  }
  const Distribution* find(std::string_view package) const { return interpreter_.find(package); }

 private:
  const os::Root& root_;
  const Interpreter& interpreter_;
};

std::optional<Version> oldest_cudnn(const Distribution* distribution) {
  if (distribution == nullptr) return std::nullopt;
  for (const base::Requirement& requirement : distribution->requirements) {
    const auto lowest = requirement.name.starts_with("nvidia-cudnn") ? requirement.lowest() : std::nullopt;
    if (lowest) return lowest->release();
  }
  return std::nullopt;
}

std::optional<Layout> torch(const Site& site) {
  const std::string description = site.read("torch/version.py");
  const std::string full_version = setting(description, "__version__");
  const auto version = base::PackageVersion::parse_loosely(full_version);
  if (!version) return std::nullopt;
  Layout layout = site.start("torch", site.find("torch"));
  facts::Framework& framework = layout.framework;
  const std::string build = base::contains(full_version, "+") ? base::split(full_version, '+').back() : "";
  framework.package = {"torch", version->without_local(), build, framework.origin};
  framework.cuda = Version::parse(setting(description, "cuda"));
  framework.has_cuda =
      framework.cuda || (!site.glob("torch/lib/libc10_cuda.so").empty() && setting(description, "hip").empty());
  framework.cudnn = oldest_cudnn(site.find("torch"));
  layout.loads = site.glob_all({"torch/lib/libtorch_global_deps.so", "torch/_C*.so"});
  layout.code = site.glob_all({"torch/lib/libtorch_cuda.so", "torch/lib/libtorch_cuda_cu.so"});
  if (layout.code.empty()) layout.code = site.glob("torch/lib/libtorch.so");
  const std::string start_up = site.read("torch/__init__.py");
  if (base::contains(start_up, "_preload_cuda_deps"))
    layout.wheels = base::contains(start_up, "/proc/self/maps") ? WheelSearch::kFirst : WheelSearch::kLast;
  for (const auto& [package, module, extension] : {std::array{"torchvision", "torchvision", "torchvision/_C*.so"},
                                                   {"torchaudio", "torchaudio", "torchaudio/lib/libtorchaudio*.so"},
                                                   {"flash-attn", "flash_attn", "flash_attn_2_cuda*.so"},
                                                   {"xformers", "xformers", "xformers/_C.*so"},
                                                   {"vllm", "vllm._C", "vllm/_C.*so"}}) {
    if (!site.has(package)) continue;
    auto extensions = site.glob(extension);
    // The others beside torchaudio's own are for FFmpeg and SoX, which it does without.
    std::erase_if(extensions,
                  [](const std::string& path) { return base::contains(base::file_name(path), "torchaudio_"); });
    layout.companions.push_back({package, module, std::move(extensions)});
  }
  return layout;
}

std::optional<Layout> tensorflow(const Site& site) {
  const std::string description = site.read("tensorflow*/python/platform/build_info.py");
  if (description.empty() || site.glob("tensorflow").empty()) return std::nullopt;
  const Distribution* distribution = site.distribution({"tensorflow-gpu", "tensorflow", "tf-nightly"});
  Layout layout = site.start("tensorflow", distribution);
  facts::Framework& framework = layout.framework;
  framework.has_cuda = setting(description, "is_cuda_build") != "False";
  const std::string header = site.read("tensorflow*/include/external/local_config_cuda/cuda/cuda/cuda_config.h");
  for (const std::string& cuda : {setting(description, "cuda_version"), setting(header, "TF_CUDA_VERSION")}) {
    if (const auto version = Version::parse(cuda); version && !framework.cuda) framework.cuda = version->release();
  }
  framework.cudnn = oldest_cudnn(distribution);
  layout.loads = site.glob("tensorflow*/libtensorflow_framework.so.?");
  layout.code =
      site.glob_all({"tensorflow/libtensorflow_cc.so.2", "tensorflow*/python/_pywrap_tensorflow_internal.so"});
  // Without any one of these it drops the GPU.
  for (const char* library : {"CUDART", "CUBLAS", "CUFFT", "CUSOLVER", "CUSPARSE", "CUDNN"}) {
    const std::string version = setting(header, fmt::format("TF_{}_VERSION", library));
    if (!version.empty()) layout.opens.push_back(fmt::format("lib{}.so.{}", base::lower(library), version));
  }
  return layout;
}

std::optional<Layout> jax(const Site& site) {
  if (!site.has("jax") || site.glob("jax").empty()) return std::nullopt;
  Layout layout = site.start("jax", site.find("jax"));
  facts::Framework& framework = layout.framework;
  layout.loads = site.glob("jax_plugins/xla_cuda*/xla_cuda_plugin.so");
  // Before the plugins, CUDA was built into jaxlib.
  if (layout.loads.empty() && !site.glob("jaxlib/cuda/*.so").empty())
    layout.loads = site.glob("jaxlib/xla_extension.so");
  framework.has_cuda = !layout.loads.empty() || site.distribution({"jax-cuda"}) != nullptr;
  if (layout.loads.empty()) return layout;
  layout.loads.resize(1);
  layout.code = layout.loads;
  const std::string tag = site.has("jaxlib") ? site.find("jaxlib")->package.build : "";
  for (const int major : {11, 12, 13}) {
    const std::string name = fmt::format("cuda{}", major);
    if (!base::contains(layout.loads.front(), "xla_" + name) && !tag.starts_with(name)) continue;
    framework.cuda = Version(major, 0);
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

std::optional<Layout> cupy(const Site& site) {
  const Distribution* distribution = site.distribution({"cupy"});
  if (distribution == nullptr || site.glob("cupy").empty()) return std::nullopt;
  Layout layout = site.start("cupy", distribution);
  layout.loads = site.glob("cupy_backends/cuda/api/runtime.*so");
  layout.code = site.glob("cupy/cuda/thrust.*so");
  if (distribution->package.version.number().major() >= 14) layout.wheels = WheelSearch::kEverywhere;
  // cupy-cuda12x, or cupy-cuda112
  const std::string digits = distribution->package.name.substr(std::min(distribution->package.name.size(), size_t{9}));
  if (const auto major = base::leading_int(digits.substr(0, 2))) {
    layout.framework.cuda = Version(*major, base::leading_int(digits.substr(2)).value_or(0));
    if (*major >= 12 && *major < 80)
      layout.opens = {fmt::format("libnvrtc.so.{}", *major), fmt::format("libcublas.so.{}", *major)};
    if (*major >= 80) layout.framework.cuda = Version(*major / 10, *major % 10);
  }
  return layout;
}

std::optional<Layout> onnxruntime(const Site& site) {
  const Distribution* distribution = site.distribution({"onnxruntime-gpu", "onnxruntime"});
  if (distribution == nullptr || site.glob("onnxruntime/capi").empty()) return std::nullopt;
  Layout layout = site.start("onnxruntime", distribution);
  facts::Framework& framework = layout.framework;
  layout.loads = layout.code = site.glob("onnxruntime/capi/libonnxruntime_providers_cuda.so");
  const std::string description = site.read("onnxruntime/capi/build_and_package_info.py");
  // The CPU's distribution writes the same files, and the later one wins.
  const bool is_overwritten =
      site.has("onnxruntime") && site.has("onnxruntime-gpu") && setting(description, "package_name") == "onnxruntime";
  if (is_overwritten) framework.package = site.find("onnxruntime")->package;
  framework.has_cuda = !layout.loads.empty() && !is_overwritten;
  framework.cuda = Version::parse(setting(description, "cuda_version"));
  framework.cudnn = oldest_cudnn(distribution);
  if (framework.cudnn) layout.opens = {fmt::format("libcudnn.so.{}", framework.cudnn->major())};
  if (base::contains(site.read("onnxruntime/__init__.py"), "def preload_dlls")) layout.wheels = WheelSearch::kOnRequest;
  return layout;
}

}  // namespace

std::vector<Layout> find_frameworks(const os::Root& root, const Interpreter& interpreter) {
  const Site site(root, interpreter);
  std::vector<Layout> layouts;
  for (const auto find : {torch, tensorflow, jax, cupy, onnxruntime}) {
    if (auto layout = find(site)) layouts.push_back(std::move(*layout));
  }
  return layouts;
}

}  // namespace gpuwhy::collect
