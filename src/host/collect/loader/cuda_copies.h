// CudaCopies finds the copies of CUDA's libraries that the loader does not look at: in wheels, environments and
// toolkits.
#pragma once

#include "host/collect/python/interpreter.h"

namespace gpuwhy::collect {

class CudaCopies {
 public:
  // The interpreter may be null.
  CudaCopies(const os::Root& root, const os::Environment& environment, const Interpreter* interpreter);

  // Each is empty if there is none.
  std::string in_wheels(const std::string& soname) const { return first_in(wheel_folders_, soname); }
  // Only a copy that others cannot replace, as an experiment will load it.
  std::string anywhere(const std::string& soname) const;
  std::string other_major(const std::string& soname) const;

  // Which of several wheels wrote the file, by its size in their records. Empty unless several claim it.
  std::string writer_of(const std::string& path) const;
  std::optional<base::Version> cudnn_version(const std::string& path) const;

 private:
  std::string first_in(const std::vector<std::string>& folders, const std::string& soname) const;
  const std::vector<std::string>& all_folders() const;

  const os::Root& root_;
  const os::Environment& environment_;
  const Interpreter* interpreter_;
  std::vector<std::string> wheel_folders_;
  mutable std::vector<std::string> all_folders_;
};

}  // namespace gpuwhy::collect
