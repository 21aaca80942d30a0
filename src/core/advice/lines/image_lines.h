// These functions correct a line that sets up an image. Each gives an empty text where the change cannot be made safely
// on one line.
#pragma once

#include <string>

#include "core/advice/answer.h"

namespace gpuwhy::advice {

// Of the line that sets LD_LIBRARY_PATH.
std::string without_path_entry(const std::string& line, const std::string& entry);
std::string with_driver_folder(const std::string& line, const facts::Plan& plan,
                               const diagnose::action::KeepDriverFolder& keep);

// Without the driver's packages, and with the rest of each bundle.
std::string without_driver(std::string line, const facts::Plan& plan, const std::string& source);
std::string without_pin(const Situation& seen, const facts::Plan& plan, const std::string& source,
                        const std::string& framework);

// A framework that uses the image's libraries or its nvcc keeps their major release.
std::string with_fitting_image(const Situation& seen, const facts::BaseImage& image);

}  // namespace gpuwhy::advice
