#include "knowledge/images.h"

#include "facts/text.h"
#include "knowledge/builds.h"
#include "knowledge/data_file.h"
#include "knowledge/releases.h"

namespace gpuwhy::knowledge {
namespace {

using facts::contains;

constexpr const char* kDriverPath = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64";

std::optional<Version> python_of_system(std::string_view tag) {
  for (const auto& [system, minor] : {std::pair{"18.04", 6}, {"20.04", 8}, {"22.04", 10}, {"24.04", 12}}) {
    if (contains(tag, system)) return Version(3, minor);
  }
  return std::nullopt;
}

std::optional<int> cudnn_in(std::string_view tag) {
  if (!contains(tag, "cudnn")) return std::nullopt;
  // From 12.4 on the tag has no number.
  return facts::leading_int(tag.substr(tag.find("cudnn") + 5)).value_or(9);
}

void set_nvidia_variables(ImageContents& contents, const char* path) {
  contents.variables = {
      {"LD_LIBRARY_PATH", path}, {"NVIDIA_DRIVER_CAPABILITIES", "compute,utility"}, {"NVIDIA_VISIBLE_DEVICES", "all"}};
  contents.image.has_driver_path = contains(path, "/nvidia/");
}

void cuda(std::string_view tag, ImageContents& contents) {
  const auto version = Version::parse(tag);
  if (!version) return;
  contents.image = {.is_known = true,
                    .cuda = version->release(),
                    .has_maths = !contains(tag, "-base"),
                    .cudnn = cudnn_in(tag),
                    .checks_driver = true};
  contents.python = python_of_system(tag);
  const bool lacks_path = *version > Version(12, 8) && version->major() == 12;
  set_nvidia_variables(contents, lacks_path ? "/usr/local/cuda/lib64" : kDriverPath);
}

void pytorch(std::string_view tag, ImageContents& contents) {
  const auto version = Version::parse(tag);
  const auto cuda = contains(tag, "-cuda") ? Version::parse(tag.substr(tag.find("-cuda") + 5)) : std::nullopt;
  if (!version || !cuda) return;
  contents.image.is_known = true;
  if (contains(tag, "-devel"))
    contents.image = {.is_known = true, .cuda = cuda, .has_maths = true, .checks_driver = true};
  const std::string build = build_tag_of(*cuda);
  contents.packages = {{"torch", *version, build}};
  for (const FrameworkBuild* known : builds_of("torch", *version)) {
    for (const facts::Requirement& companion :
         known->cuda == cuda ? known->companions : std::vector<facts::Requirement>())
      if (companion.pin()) contents.packages.push_back({companion.name, companion.pin().value_or(Version()), build});
  }
  set_nvidia_variables(contents, kDriverPath);
}

void tensorflow(std::string_view tag, ImageContents& contents) {
  const auto version = Version::parse(tag);
  const FrameworkBuild* build = version ? default_build("tensorflow", *version) : nullptr;
  contents.image.is_known = !contains(tag, "gpu") || build != nullptr;
  if (!contains(tag, "gpu")) {
    contents.packages = {{"tensorflow-cpu", version.value_or(Version())}};
  } else if (build != nullptr) {
    contents.image = {
        .is_known = true, .cuda = build->cuda, .has_maths = true, .cudnn = build->cudnn.value_or(Version()).major()};
    contents.packages = {{build->requirement.name, *version}};
    set_nvidia_variables(contents, kDriverPath);
  }
}

void ngc(std::string_view name, std::string_view tag, ImageContents& contents) {
  // These lag their month's CUDA, or are for Jetson.
  const auto cuda = facts::contains_any(tag, {"trtllm", "igpu"}) ? std::nullopt : cuda_of_ngc_image(tag);
  if (!cuda) return;
  contents.image = {.is_known = true,
                    .cuda = cuda->release(),
                    .has_maths = true,
                    .cudnn = tag >= "24.03"   ? 9
                             : tag >= "20.06" ? 8
                                              : 7,
                    .is_ngc = true};
  if (name == "pytorch") contents.packages = {{"torch", {}, "nvidia"}};
  if (name == "tensorflow" || name == "jax") contents.packages = {{std::string(name), {}, "nvidia"}};
  set_nvidia_variables(contents, "/usr/local/cuda/compat/lib:/usr/local/nvidia/lib:/usr/local/nvidia/lib64");
}

}  // namespace

ImageContents contents_of_image(std::string_view reference) {
  const std::string whole = facts::lower(reference.substr(0, reference.find('@')));
  const size_t colon = facts::file_name(whole).find(':');
  const std::string name(facts::file_name(whole).substr(0, colon));
  const std::string tag(colon == std::string::npos ? "" : facts::file_name(whole).substr(colon + 1));
  const std::string_view owner = contains(whole, "/") ? facts::file_name(facts::folder_of(whole)) : "library";
  ImageContents contents;
  if (owner == "nvidia" && name == "cuda") {
    cuda(tag, contents);
  } else if (owner == "pytorch" && name == "pytorch") {
    pytorch(tag, contents);
  } else if (owner == "tensorflow" && name == "tensorflow") {
    tensorflow(tag, contents);
  } else if (whole.starts_with("nvcr.io/nvidia/") &&
             facts::is_one_of(name, {"pytorch", "tensorflow", "jax", "tritonserver", "tensorrt"})) {
    ngc(name, tag, contents);
  } else if (owner == "library" &&
             facts::is_one_of(name, {"python", "ubuntu", "debian", "rockylinux", "almalinux", "centos", "alpine"})) {
    contents.image.is_known = true;
    contents.python = name == "python" && contains(tag, ".") ? Version::parse(tag) : python_of_system(tag);
  }
  contents.image.name = reference;
  return contents;
}

std::vector<int> older_drivers_of_image(const Version& cuda) {
  std::vector<int> branches;
  for (const Entry& row : read_rows("image_drivers")) {
    if (Version::parse(row.text("first")) > cuda || Version::parse(row.text("last")) < cuda) continue;
    for (const std::string& branch : facts::words(row.text("drivers")))
      branches.push_back(facts::leading_int(branch).value_or(0));
  }
  return branches;
}

std::string gpu_of_instance_type(std::string_view type) {
  for (const Entry& row : read_rows("instance_types")) {
    if (Regex(row.text("type")).matches(type)) return row.text("gpu");
  }
  return "";
}

}  // namespace gpuwhy::knowledge
