#include "core/knowledge/images.h"

#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/data_file.h"
#include "core/knowledge/releases.h"

namespace gpuwhy::knowledge {
namespace {

using base::contains;

constexpr const char* kDriverPath = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64";

void add_system(std::string_view name, ImageContents& contents) {
  static const auto systems = [] {
    std::vector<std::tuple<base::Regex, std::optional<Version>, std::optional<Version>>> all;
    for (const Row& row : read_rows("systems", {"system", "python", "glibc"}))
      all.emplace_back(base::Regex(row.text("system")), Version::parse(row.text("python")),
                       Version::parse(row.text("glibc")));
    return all;
  }();
  for (const auto& [system, python, glibc] : systems) {
    if (system.matches(name)) std::tie(contents.python, contents.glibc) = std::tie(python, glibc);
  }
}

// All before the tag and the digest, with the registry.
std::string repository_of(const std::string& image) {
  const std::string named = image.substr(0, image.find('@'));
  return named.substr(0, named.find(':', named.rfind('/') + 1));
}

std::optional<int> cudnn_in(std::string_view tag) {
  if (!contains(tag, "cudnn")) return std::nullopt;
  // From 12.4 on the tag has no number.
  return base::leading_int(tag.substr(tag.find("cudnn") + 5)).value_or(9);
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
  add_system(tag, contents);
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
  // The oldest that images of that time have.
  contents.likely_python = Version(3, *version < Version(1, 13)  ? 7
                                      : *version < Version(2, 0) ? 9
                                      : *version < Version(2, 4) ? 10
                                                                 : 11);
  if (*version < Version(2, 0)) contents.glibc = Version(2, 27);
  const std::string build = build_tag_of(*cuda);
  contents.packages = {{"torch", PackageVersion(*version), build}};
  for (const FrameworkBuild* known : builds_of("torch", PackageVersion(*version))) {
    for (const base::Requirement& companion :
         known->cuda == cuda ? known->companions : std::vector<base::Requirement>())
      if (companion.pin())
        contents.packages.push_back({companion.name, companion.pin().value_or(PackageVersion()), build});
  }
  set_nvidia_variables(contents, kDriverPath);
}

void tensorflow(std::string_view tag, ImageContents& contents) {
  const auto version = PackageVersion::parse_loosely(tag.substr(0, tag.find('-')));
  const FrameworkBuild* build = version ? default_build("tensorflow", *version) : nullptr;
  contents.image.is_known = !contains(tag, "gpu") || build != nullptr;
  if (!contains(tag, "gpu")) {
    contents.packages = {{"tensorflow-cpu", version.value_or(PackageVersion())}};
  } else if (build != nullptr) {
    contents.image = {
        .is_known = true, .cuda = build->cuda, .has_maths = true, .cudnn = build->cudnn.value_or(Version()).major()};
    contents.packages = {{build->requirement.name, *version}};
    set_nvidia_variables(contents, kDriverPath);
  }
}

void ngc(std::string_view name, std::string_view tag, ImageContents& contents) {
  // These lag their month's CUDA, or are for Jetson.
  const auto cuda = base::contains_any(tag, {"trtllm", "igpu"}) ? std::nullopt : cuda_of_ngc_image(tag);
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
  const std::string whole = base::lower(reference.substr(0, reference.find('@')));
  const size_t colon = base::file_name(whole).find(':');
  const std::string name(base::file_name(whole).substr(0, colon));
  const std::string tag(colon == std::string::npos ? "" : base::file_name(whole).substr(colon + 1));
  const std::string_view owner = contains(whole, "/") ? base::file_name(base::folder_of(whole)) : "library";
  ImageContents contents;
  if (owner == "nvidia" && name == "cuda") {
    cuda(tag, contents);
  } else if (owner == "pytorch" && name == "pytorch") {
    pytorch(tag, contents);
  } else if (owner == "tensorflow" && name == "tensorflow") {
    tensorflow(tag, contents);
  } else if (whole.starts_with("nvcr.io/nvidia/") &&
             base::is_one_of(name, {"pytorch", "tensorflow", "jax", "tritonserver", "tensorrt"})) {
    ngc(name, tag, contents);
  } else if (owner == "library" &&
             base::is_one_of(name, {"python", "ubuntu", "debian", "rockylinux", "almalinux", "centos", "alpine"})) {
    contents.image.is_known = true;
    add_system(name + ":" + tag, contents);
    if (name == "python") contents.python = contains(tag, ".") ? Version::parse(tag) : std::nullopt;
  }
  contents.image.name = reference;
  return contents;
}

std::vector<facts::BaseImage> cuda_images_like(const facts::BaseImage& image, bool needs_cudnn) {
  static const base::Regex form(R"((?:^|/)nvidia/cuda:[\d.]+-(?:cudnn\d*-)?(base|runtime|devel)-([\w.]+)(?:@|$))");
  const auto match = form.find(image.name);
  std::vector<facts::BaseImage> images;
  if (!match) return images;
  const std::string kind = (*match)[1] == "base" && needs_cudnn ? "runtime" : match->text(1);
  for (const Row& row : read_rows("cuda_images", {"cuda", "cudnn", "base", "runtime", "systems"})) {
    if (!base::includes(base::words(row.text("systems")), match->text(2))) continue;
    // The release, and how its tags name cuDNN.
    const auto parts = base::split(row.text("runtime"), '-');
    const std::string cudnn = needs_cudnn || image.cudnn ? parts[1] + "-" : "";
    images.push_back(
        contents_of_image(repository_of(image.name) + ":" + parts[0] + "-" + cudnn + kind + "-" + match->text(2))
            .image);
  }
  return images;
}

std::string framework_image_like(const std::string& image, const std::string& listed) {
  const std::string repository = repository_of(image);
  if (listed.empty() || !repository.ends_with(repository_of(listed))) return "";
  std::string tag = listed.substr(repository_of(listed).size());
  const std::string_view own = std::string_view(image).substr(repository.size());
  if (repository.ends_with("pytorch"))
    return repository + tag.substr(0, tag.rfind('-')) + (contains(own, "-devel") ? "-devel" : "-runtime");
  // TensorFlow's devel images have no releases.
  return contains(own, "devel") ? "" : repository + tag + (contains(own, "-jupyter") ? "-jupyter" : "");
}

std::vector<int> older_drivers_of_image(const Version& cuda) {
  std::vector<int> branches;
  for (const Row& row : read_rows("image_drivers", {"first", "last", "drivers"})) {
    if (Version::parse(row.text("first")) > cuda || Version::parse(row.text("last")) < cuda) continue;
    for (const std::string& branch : base::words(row.text("drivers")))
      branches.push_back(base::leading_int(branch).value_or(0));
  }
  return branches;
}

std::string gpu_of_instance_type(std::string_view type) {
  for (const Row& row : read_rows("instance_types", {"type", "gpu"})) {
    if (base::Regex(row.text("type")).matches(type)) return row.text("gpu");
  }
  return "";
}

}  // namespace gpuwhy::knowledge
