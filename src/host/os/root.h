// Collectors read files through a Root, so that a test can hand them another file system.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuwhy::os {

// Missing is not unreadable: only the first proves anything.
struct Contents {
  std::string text;
  int error = 0;

  bool is_read() const { return error == 0; }
  bool is_missing() const;
  std::string reason() const;
};

// A file system seen from some folder. Paths in and out are absolute within it.
class Root {
 public:
  explicit Root(std::string folder = "") : folder_(std::move(folder)) {}

  // Never blocks, so it also drains /dev/kmsg.
  Contents read(std::string_view path, size_t limit = size_t{16} << 20) const;
  Contents read_end(std::string_view path, size_t bytes) const;
  std::string first_line(std::string_view path) const;

  bool exists(std::string_view path) const { return status(path).has_value(); }
  std::optional<struct stat> status(std::string_view path) const;
  std::vector<std::string> glob(std::string_view pattern) const;
  // The names in a folder, sorted.
  std::vector<std::string> list(std::string_view path) const;
  std::string link_target(std::string_view path) const;
  std::string real_path(std::string_view path) const;

  // The errno of opening the file to read and write, or 0.
  int try_open(std::string_view path) const;
  bool may_write(std::string_view path) const;
  // The same without opening it, which would start a GPU. It heeds the mode, device cgroups and SELinux.
  int access_error(std::string_view path) const;

  struct Space {
    unsigned long long total = 0;
    unsigned long long available = 0;
  };
  std::optional<Space> space(std::string_view path) const;

  std::string locate(std::string_view path) const { return folder_ + std::string(path); }

 private:
  std::string folder_;
};

}  // namespace gpuwhy::os
