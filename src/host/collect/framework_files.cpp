#include "host/collect/framework_files.h"

#include "core/base/strings.h"
#include "host/collect/loader/cuda_copies.h"
#include "host/collect/loader/link_map.h"
#include "host/os/fatbin.h"

namespace gpuwhy::collect {
namespace {

using base::Version;
using facts::Framework;
using knowledge::KnownPackage;

bool is_drivers(std::string_view soname) { return base::starts_with_any(soname, {"libcuda.so", "libnvidia-"}); }

bool is_cuda_symbol(std::string_view symbol) {
  return base::starts_with_any(symbol, {"__nvJitLink", "nvJitLink", "nccl", "cublas", "cudnn", "cusparse", "cusolver",
                                        "cufft", "cupti", "nvrtc", "cuda", "cuFile", "nvshmem"});
}

bool starts_with_one_of(std::string_view name, const std::vector<std::string>& starts) {
  return std::ranges::any_of(starts, [&](const std::string& start) { return name.starts_with(start); });
}

LinkMap::Detour detour_of(const KnownPackage& package, WheelSearch search, const CudaCopies& copies) {
  if (search == WheelSearch::kNever) return {};
  const auto find = [&package, search, &copies](const std::string& soname) -> std::optional<Candidate> {
    if (!facts::is_cuda_library(soname) || is_drivers(soname)) return std::nullopt;
    std::string path = search == WheelSearch::kEverywhere ? copies.anywhere(soname) : copies.in_wheels(soname);
    if (path.empty()) return std::nullopt;
    return Candidate{std::move(path), search == WheelSearch::kOnRequest ? package.preload_request() : "its own search"};
  };
  return {find, search == WheelSearch::kFirst};
}

void list_dependencies(const os::Root& root, const LinkMap& map, const CudaCopies& copies, Framework& framework) {
  for (const LinkMap::Object& object : map.objects()) {
    if (object.loader == nullptr || !facts::is_cuda_library(object.name) || is_drivers(object.name)) continue;
    facts::Dependency dependency{object.name, object.loader->name, object.is_linked};
    if (object.path.empty()) {
      dependency.elsewhere = copies.anywhere(object.name);
      if (dependency.elsewhere.empty()) dependency.other_major = copies.other_major(object.name);
    } else {
      dependency.path = root.real_path(object.path);
      dependency.found_by = object.found_by;
      dependency.package = copies.writer_of(dependency.path);
      const std::string own = copies.in_wheels(object.name);
      if (!own.empty() && root.real_path(own) != dependency.path) dependency.elsewhere = own;
      dependency.version =
          object.name.starts_with("libcudnn.so") ? copies.cudnn_version(dependency.path) : std::nullopt;
    }
    framework.dependencies.push_back(std::move(dependency));
  }
}

// Where nothing states it: libcudart.so.12 and libcudart.so.10.2 do.
void infer_cuda(Framework& framework) {
  constexpr std::string_view kRuntime = "libcudart.so.";
  for (const facts::Dependency& dependency : framework.dependencies) {
    const auto version = dependency.soname.starts_with(kRuntime)
                             ? Version::parse(dependency.soname.substr(kRuntime.size()))
                             : std::nullopt;
    if (version && !framework.cuda) framework.cuda = version->release();
  }
}

os::FatbinContents code_in(const os::Root& root, const std::vector<std::string>& files) {
  os::FatbinContents code;
  for (const std::string& path : files) code.add(os::ElfFile(root.locate(path)).section(".nv_fatbin"));
  return code;
}

ProgramPaths driver_search(const LinkMap& map, const LinkMap::Object& last) {
  for (const LinkMap::Object& object : map.objects()) {
    if (object.name == "libcuda.so.1" && object.loader != nullptr) return object.loader->paths.in_effect();
  }
  for (const LinkMap::Object& object : map.objects()) {
    if (object.name.starts_with("libcudart") && !object.path.empty()) return object.paths.in_effect();
  }
  return last.paths.in_effect();
}

// Loads the extension after the framework. True if it would fail.
bool add_extension(LinkMap& map, const KnownPackage& package, const Extension& extension, Framework& framework) {
  const size_t first = map.objects().size();
  for (const std::string& file : extension.files) map.load(file);
  std::vector<facts::Gap> gaps =
      map.gaps(first, [&](std::string_view symbol) { return starts_with_one_of(symbol, package.binaries.symbols); });
  for (size_t index = first; index < map.objects().size(); ++index) {
    const LinkMap::Object& object = map.objects()[index];
    const bool matters =
        starts_with_one_of(object.name, package.binaries.libraries) || facts::is_cuda_library(object.name);
    if (object.path.empty() && matters && !is_drivers(object.name)) gaps.push_back({object.loader->name, object.name});
  }
  if (gaps.empty()) return false;
  gaps.front().companion = extension.package;
  framework.gaps.push_back(gaps.front());
  return true;
}

// Importing an extension can take seconds, so only one that looks wrong is tried.
bool is_suspect(const Distribution& extension, const facts::Package& framework) {
  const auto is_unmet = [&](const base::Requirement& wanted) {
    return wanted.name == framework.name && !wanted.allows_a_build_of(framework.version);
  };
  return std::ranges::any_of(extension.requirements, is_unmet);
}

ExaminedFramework examine(const os::Root& root, const os::Environment& environment, const Interpreter& interpreter,
                          const CudaCopies& copies, const KnownPackage& package, Layout layout) {
  ExaminedFramework examined{std::move(layout.framework)};
  Framework& framework = examined.framework;
  if (!framework.has_cuda || layout.loads.empty()) return examined;
  LinkMap map(root, environment, interpreter.executable);
  const size_t first = map.objects().size();
  map.set_detour(detour_of(package, layout.wheels, copies));
  const LinkMap::Object* last = nullptr;
  for (const std::string& path : layout.loads) last = &map.load(path);
  for (const std::string& soname : layout.opens) map.open(soname, *last);
  list_dependencies(root, map, copies, framework);
  infer_cuda(framework);
  framework.gaps = map.gaps(first, is_cuda_symbol);
  framework.targets = code_in(root, layout.code).common_targets();
  examined.driver_search = driver_search(map, *last);

  for (const Extension& extension : layout.extensions) {
    if (!add_extension(map, package, extension, framework) &&
        !(framework.package && is_suspect(*interpreter.find(extension.package), *framework.package)))
      continue;
    framework.imported.push_back(extension.package);
    examined.preparation.push_back(extension.module);
  }
  const auto needs_request = [&](const facts::Dependency& one) { return one.found_by == package.preload_request(); };
  if (layout.wheels == WheelSearch::kOnRequest && std::ranges::any_of(framework.dependencies, needs_request))
    examined.preparation.push_back(package.binaries.preload_call);
  return examined;
}

}  // namespace

std::vector<ExaminedFramework> examine_frameworks(const os::Root& root, const os::Environment& environment,
                                                  const Interpreter& interpreter) {
  const CudaCopies copies(root, environment, &interpreter);
  std::vector<ExaminedFramework> all;
  for (const KnownPackage& package : knowledge::known_packages()) {
    if (auto layout = read_layout(package, SitePackages(root, interpreter)))
      all.push_back(examine(root, environment, interpreter, copies, package, std::move(*layout)));
  }
  return all;
}

ExaminedFramework examine_program(const os::Root& root, const os::Environment& environment,
                                  const std::string& program) {
  ExaminedFramework examined{{.name = program, .is_program = true, .origin = {program}}};
  Framework& framework = examined.framework;
  const LinkMap map(root, environment, program);
  list_dependencies(root, map, CudaCopies(root, environment, nullptr), framework);
  framework.gaps = map.gaps(0, is_cuda_symbol);
  std::vector<std::string> own_files;
  for (const LinkMap::Object& object : map.objects()) {
    if (own_files.empty() || !facts::is_cuda_library(object.name)) own_files.push_back(object.path);
  }
  const os::FatbinContents code = code_in(root, own_files);
  framework.targets = code.common_targets();
  // PTX 7.8 came with CUDA 11.8, and so on from 7.0.
  constexpr int kFirstAlignedPtx = 70;
  if (code.ptx_version() >= kFirstAlignedPtx)
    framework.cuda = Version(code.ptx_version() / 10 + 4, code.ptx_version() % 10);
  infer_cuda(framework);
  framework.has_cuda = !framework.targets.empty() || !framework.dependencies.empty();
  examined.driver_search = driver_search(map, map.objects().front());
  return examined;
}

}  // namespace gpuwhy::collect
