#include "collect/remains.h"

#include "collect/library_file.h"
#include "facts/text.h"
#include "read/reader.h"

namespace gpuwhy::collect {

std::optional<facts::Library> sift_mapped(const facts::Facts& facts, std::vector<std::string>& mapped,
                                          const std::string& by) {
  std::erase_if(mapped, [](const std::string& path) { return !facts::is_cuda_library(facts::file_name(path)); });
  const os::Root root;
  for (const std::string& path : mapped) {
    if (!facts::file_name(path).starts_with("libcuda.so") || !root.exists(path)) continue;
    // WSL's libcuda loads a second one.
    if (facts.cuda && root.real_path(facts.cuda->library) == path) return std::nullopt;
  }
  for (const std::string& path : mapped) {
    if (!facts::file_name(path).starts_with("libcuda.so") || !root.exists(path)) continue;
    facts::Library library = identify_library(root, "libcuda.so.1", path);
    library.found_by = "mapped by " + by;
    return library;
  }
  return std::nullopt;
}

std::vector<facts::Sign> signs_in_output(const std::string& name, std::string_view output) {
  facts::Facts found;
  read::Reader(found).read_text(name, output);
  std::erase_if(found.signs, [](const facts::Sign& sign) { return sign.origin.strength == facts::Strength::kProse; });
  for (facts::Sign& sign : found.signs) sign.origin = {name};
  return std::move(found.signs);
}

}  // namespace gpuwhy::collect
