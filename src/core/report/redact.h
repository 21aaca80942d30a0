#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/report/report.h"

namespace gpuwhy::report {

// Replaces names, addresses, ids and secrets. The same value always gets the same stand-in.
class Redactor {
 public:
  explicit Redactor(Identity identity) : identity_(std::move(identity)) {}

  std::string operator()(std::string_view text);

 private:
  void replace_folder_names(std::string& text);
  std::string stand_in(const std::string& kind, std::string_view value);

  Identity identity_;
  std::map<std::string, std::map<std::string, size_t, std::less<>>> numbers_;
};

}  // namespace gpuwhy::report
