// Every copy of libcuda and libnvidia-ml: on the loader's path, and where platforms put them.
#include <array>

#include "core/base/strings.h"
#include "host/collect/loader/library_file.h"
#include "host/collect/loader/loader_search.h"
#include "host/collect/machine/collectors.h"

namespace gpuwhy::collect {
namespace {

constexpr std::array kPlatformFolders = {"/usr/local/nvidia/lib64",
                                         "/usr/local/nvidia/lib",
                                         "/home/kubernetes/bin/nvidia/lib64",
                                         "/var/lib/nvidia/lib64",
                                         "/usr/lib/wsl/lib",
                                         "/.singularity.d/libs",
                                         "/run/opengl-driver/lib",
                                         "/run/nvidia/driver/usr/lib/*-linux-gnu",
                                         "/run/nvidia/driver/usr/lib64",
                                         "/usr/lib/*-linux-gnu",
                                         "/usr/lib/*-linux-gnu/nvidia",
                                         "/usr/lib/*-linux-gnu/nvidia/*",
                                         "/usr/lib/*-linux-gnu/tegra",
                                         "/usr/lib64",
                                         "/usr/lib64/nvidia",
                                         "/usr/lib64-nvidia",
                                         "/usr/lib/nvidia-*",
                                         "/usr/local/cuda*/compat",
                                         "/usr/local/cuda*/compat/lib*",
                                         "/usr/local/cuda*/lib64/stubs"};

void add(const os::Root& root, const std::string& soname, const Candidate& candidate, Facts& facts) {
  const std::string real_path = root.real_path(candidate.path);
  if (std::ranges::find(facts.driver.libraries, real_path, &facts::Library::real_path) != facts.driver.libraries.end())
    return;
  facts::Library library = identify_library(root, soname, candidate.path);
  library.found_by = candidate.found_by;
  if (library.found_by.starts_with("LD_LIBRARY_PATH") && !base::contains(candidate.path, "/stubs/")) {
    library.has_neighbours =
        std::ranges::any_of(root.list(base::folder_of(candidate.path)), [](const std::string& name) {
          return name.starts_with("lib") && !base::starts_with_any(name, {"libcuda.", "libcudadebugger", "libnvidia-"});
        });
  }
  if (library.problem != kOtherProcessor) facts.driver.libraries.push_back(std::move(library));
}

// Where the probe died before it could say, the search tells which copy it would have had.
facts::Library* mark_loaded(const os::Root& root, const std::string& soname, const facts::ProbeRun& run, Facts& facts) {
  if (run.start.result == facts::Result::kUnloadable) return nullptr;
  if (!run.library.empty()) add(root, soname, {run.library, "the loader"}, facts);
  const std::string real_path = root.real_path(run.library);
  const auto found = std::ranges::find_if(facts.driver.libraries, [&](const facts::Library& library) {
    return run.library.empty() ? library.soname == soname && !library.found_by.empty() : library.real_path == real_path;
  });
  if (found == facts.driver.libraries.end()) return nullptr;
  found->loaded = true;
  return &*found;
}

}  // namespace

void collect_libraries(const os::Root& root, const os::Environment& environment, const ProgramPaths& program,
                       Facts& facts) {
  std::vector<std::string> elsewhere;
  for (const char* pattern : kPlatformFolders) {
    for (std::string& folder : root.glob(pattern)) elsewhere.push_back(std::move(folder));
  }
  for (const std::string soname : {"libcuda.so.1", "libnvidia-ml.so.1"}) {
    for (const Candidate& candidate : search_library(root, environment, program, soname))
      add(root, soname, candidate, facts);
    for (const std::string& folder : elsewhere) {
      // The bare name last: a copy is known by the first path that leads to it.
      auto paths = root.glob(folder + "/" + soname.substr(0, soname.size() - 2) + "*");
      std::stable_partition(paths.begin(), paths.end(),
                            [&](const std::string& path) { return path.ends_with(soname); });
      for (const std::string& path : paths) add(root, soname, {path, ""}, facts);
    }
  }
}

void mark_loaded_libraries(const os::Root& root, Facts& facts) {
  if (facts.probes.cuda) mark_loaded(root, "libcuda.so.1", *facts.probes.cuda, facts);
  const facts::Library* nvml =
      facts.probes.nvml ? mark_loaded(root, "libnvidia-ml.so.1", *facts.probes.nvml, facts) : nullptr;
  if (nvml != nullptr && nvml->version) facts.driver.library_version.add(*nvml->version, {nvml->real_path});
}

}  // namespace gpuwhy::collect
