// What common base images hold, and which GPU a cloud's machine has.
#pragma once

#include <map>
#include <string_view>

#include "facts/machine.h"
#include "facts/plan.h"

namespace gpuwhy::knowledge {

struct ImageContents {
  facts::BaseImage image;
  std::vector<facts::Package> packages;  // a version of 0 is unknown
  std::optional<facts::Version> python;
  std::map<std::string, std::string> variables;
};

ImageContents contents_of_image(std::string_view reference);

// The older driver branches on which nvidia/cuda's image of this release starts. Empty if they are not known.
std::vector<int> older_drivers_of_image(const facts::Version& cuda);

// "g5.xlarge" gives "A10G". Empty for any other.
std::string gpu_of_instance_type(std::string_view type);

}  // namespace gpuwhy::knowledge
