#include "host/collect/process_results.h"

#include "core/base/strings.h"
#include "core/text/reader.h"
#include "host/collect/loader/library_file.h"

namespace gpuwhy::collect {

std::optional<facts::Library> keep_cuda_libraries(const facts::Facts& facts, std::vector<std::string>& mapped,
                                                  const std::string& by) {
  std::erase_if(mapped, [](const std::string& path) { return !facts::is_cuda_library(base::file_name(path)); });
  const os::Root root;
  for (const std::string& path : mapped) {
    if (!base::file_name(path).starts_with("libcuda.so") || !root.exists(path)) continue;
    // WSL's libcuda loads a second one.
    if (facts.probes.cuda && root.real_path(facts.probes.cuda->library) == path) return std::nullopt;
  }
  for (const std::string& path : mapped) {
    if (!base::file_name(path).starts_with("libcuda.so") || !root.exists(path)) continue;
    facts::Library library = identify_library(root, "libcuda.so.1", path);
    library.found_by = "mapped by " + by;
    return library;
  }
  return std::nullopt;
}

std::vector<facts::Sign> signs_in_output(const std::string& name, std::string_view output) {
  facts::Facts found;
  text::Reader(found).read_text(name, output);
  std::erase_if(found.logs.signs,
                [](const facts::Sign& sign) { return sign.origin.strength == facts::Strength::kProse; });
  for (facts::Sign& sign : found.logs.signs) {
    // The output was cut down, so its line numbers mean nothing.
    sign.origin = {.source = name, .sender = sign.origin.sender};
    for (facts::Sighting& one : sign.sightings) one.origin = {.source = name, .sender = one.origin.sender};
  }
  return std::move(found.logs.signs);
}

}  // namespace gpuwhy::collect
