// The images of pytorch/pytorch have tags such as 2.1.2-cuda12.1-cudnn8-runtime.
#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/images/framework_images.h"
#include "core/knowledge/releases.h"

namespace gpuwhy::knowledge {

void add_pytorch_image(std::string_view tag, ImageContents& contents) {
  const auto version = Version::parse(tag);
  const auto cuda = base::contains(tag, "-cuda") ? Version::parse(tag.substr(tag.find("-cuda") + 5)) : std::nullopt;
  if (!version || !cuda) return;
  contents.image.is_known = true;
  if (base::contains(tag, "-devel"))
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

std::string pytorch_tag_like(std::string_view own, std::string_view listed) {
  return std::string(listed.substr(0, listed.rfind('-'))) + (base::contains(own, "-devel") ? "-devel" : "-runtime");
}

}  // namespace gpuwhy::knowledge
