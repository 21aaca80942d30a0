// Readers throw this for input that they cannot use. Its message names the file and the reason.
#pragma once

#include <stdexcept>

namespace gpuwhy::base {

struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gpuwhy::base
