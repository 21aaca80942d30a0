// Each framework that publishes images has a file in this folder, which knows how their tags are made.
#pragma once

#include <array>

#include "core/knowledge/images.h"

namespace gpuwhy::knowledge {

struct FrameworkImages {
  std::string_view repository;
  void (*add_contents)(std::string_view tag, ImageContents& contents);
  // The tag with the release of `listed`, and of the same kind as `own`. Empty if there is none.
  std::string (*tag_like)(std::string_view own, std::string_view listed);
};

void add_pytorch_image(std::string_view tag, ImageContents& contents);
std::string pytorch_tag_like(std::string_view own, std::string_view listed);
void add_tensorflow_image(std::string_view tag, ImageContents& contents);
std::string tensorflow_tag_like(std::string_view own, std::string_view listed);

inline constexpr std::array kFrameworkImages = {
    FrameworkImages{"pytorch/pytorch", add_pytorch_image, pytorch_tag_like},
    FrameworkImages{"tensorflow/tensorflow", add_tensorflow_image, tensorflow_tag_like},
};

inline constexpr const char* kDriverPath = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64";

// Sets the variables of an image that is built on one of NVIDIA's, with this LD_LIBRARY_PATH.
void set_nvidia_variables(ImageContents& contents, const char* path);

}  // namespace gpuwhy::knowledge
