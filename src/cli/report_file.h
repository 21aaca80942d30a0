// Every file that gpuwhy writes is a ReportFile. It replaces nothing but gpuwhy's own output.
#pragma once

#include <string>
#include <string_view>

#include "host/os/output_file.h"

namespace gpuwhy::cli {

// Its functions throw UsageError.
class ReportFile {
 public:
  // Changes nothing. It refuses now what it would refuse later, so that no work is done in vain.
  explicit ReportFile(const std::string& name);

  const os::OutputFile& file() const { return file_; }
  // The edit sees only earlier reports.
  void update(const os::OutputFile::Edit& edit) const;
  void save(std::string_view text) const;

 private:
  void refuse_if_foreign(const std::string& old) const;

  std::string name_;
  os::OutputFile file_;
};

}  // namespace gpuwhy::cli
