// The images of tensorflow/tensorflow have tags such as 2.15.0-gpu-jupyter.
#include "core/base/strings.h"
#include "core/knowledge/builds.h"
#include "core/knowledge/images/framework_images.h"

namespace gpuwhy::knowledge {

void add_tensorflow_image(std::string_view tag, ImageContents& contents) {
  const auto version = PackageVersion::parse_loosely(tag.substr(0, tag.find('-')));
  const FrameworkBuild* build = version ? default_build("tensorflow", *version) : nullptr;
  contents.image.is_known = !base::contains(tag, "gpu") || build != nullptr;
  if (!base::contains(tag, "gpu")) {
    contents.packages = {{"tensorflow-cpu", version.value_or(PackageVersion())}};
  } else if (build != nullptr) {
    contents.image = {
        .is_known = true, .cuda = build->cuda, .has_maths = true, .cudnn = build->cudnn.value_or(Version()).major()};
    contents.packages = {{build->requirement.name, *version}};
    set_nvidia_variables(contents, kDriverPath);
  }
}

std::string tensorflow_tag_like(std::string_view own, std::string_view listed) {
  // The devel images have no releases.
  return base::contains(own, "devel") ? "" : std::string(listed) + (base::contains(own, "-jupyter") ? "-jupyter" : "");
}

}  // namespace gpuwhy::knowledge
