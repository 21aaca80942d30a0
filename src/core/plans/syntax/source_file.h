// A file that describes an environment, cut into lines however it was saved.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/facts/fact.h"
#include "core/text/input.h"

namespace gpuwhy::plans {

constexpr std::uint64_t kLargestPlanFile = 4 << 20;

struct TemplateError : base::InputError {
  using base::InputError::InputError;
};

// A line of a file, which outlives the file.
struct SourceLine {
  std::string source;  // "Dockerfile:12"
  std::string text;
};

class SourceFile {
 public:
  SourceFile(std::string name, std::string_view text, int first_line = 1);
  // Throws InputError.
  static SourceFile load(const std::string& path);

  const std::string& name() const { return name_; }
  const std::vector<std::string>& lines() const { return lines_; }
  std::string text() const;
  // Lines are counted from 0 here.
  SourceLine line_at(size_t line) const;
  [[noreturn]] void reject(size_t line, const std::string& problem) const;

 private:
  std::string name_;
  std::vector<std::string> lines_;
  int first_line_;
};

// Finds the files that others refer to. It opens nothing outside the folder that is linted.
class Includes {
 public:
  // Without a folder it finds nothing.
  explicit Includes(const std::string& folder = "");

  // Empty if there is no such file within the folder.
  std::optional<SourceFile> open(const std::string& path);
  // True if there is such a file within the folder. It is not taken in.
  bool has(const std::string& path) const;
  // False for a file that another has taken in.
  bool stands_alone(const std::string& path) const;
  const std::string& folder() const { return folder_; }
  // Each file that is linted may take in only so much, or a few lines could cost any time.
  void renew_allowance() { allowance_ = kLargestPlanFile; }

 private:
  std::string folder_;
  std::string real_folder_;
  std::set<std::string> taken_;
  std::uint64_t allowance_ = kLargestPlanFile;
};

std::string beside(const SourceFile& file, const std::string& path);

}  // namespace gpuwhy::plans
