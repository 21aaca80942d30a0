// A PackedFile gives the bytes of a file or a pipe, unpacked if they are gzip, xz, zstd or bzip2.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/descriptor.h"

struct archive;
struct gzFile_s;

namespace gpuwhy::files {

// Throws InputError if the file cannot be read, or no part of it can be unpacked.
class PackedFile {
 public:
  // "-" is standard input.
  explicit PackedFile(const std::string& path);
  PackedFile(const PackedFile&) = delete;
  PackedFile& operator=(const PackedFile&) = delete;

  // For messages.
  const std::string& name() const { return name_; }
  // What is yet to be read of the file as it is stored, or 0 for a pipe.
  std::uint64_t unread_size() const;

  // Empty at the end. Valid until the next call.
  std::string_view next();
  // Why the bytes ended early. Empty if they did not.
  const std::string& damage() const { return damage_; }

 private:
  static ssize_t read_stored(archive* reader, void* self, const void** bytes);
  void check_reading() const;
  bool is_gzip_damaged() const;

  std::string name_;
  os::Descriptor file_;
  // zlib passes other files on as they are. libarchive would drop the last 64 KiB of a gzip log that is cut short.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> gzip_;
  std::vector<char> stored_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::uint64_t read_ahead_ = 0;  // stored bytes since any were last unpacked
  int read_error_ = 0;
  bool is_at_end_ = false;
  std::string damage_;
};

}  // namespace gpuwhy::files
