#include "host/files/packed_file.h"

#include <archive.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "core/base/input_error.h"

namespace gpuwhy::files {
namespace {

constexpr size_t kReadBytes = 64 << 10;
// Far more than a block of xz, zstd or bzip2. Data that unpacks to nothing would otherwise be read for ever.
constexpr std::uint64_t kMostReadAhead = 16 << 20;

int gzip_status(gzFile file) {
  int status = Z_OK;
  gzerror(file, &status);
  return status;
}

}  // namespace

PackedFile::PackedFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      gzip_(nullptr, gzclose),
      stored_(kReadBytes),
      archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
  file_ = os::Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (file_.is_open()) gzip_.reset(gzdopen(dup(file_.number()), "rb"));
  if (!gzip_) read_error_ = errno;
  check_reading();

  for (const auto support :
       {archive_read_support_format_raw, archive_read_support_format_empty, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_filter_bzip2}) {
    // A libarchive that lacks a format answers with a warning, and would start another program for it.
    if (support(archive_.get()) != ARCHIVE_OK)
      throw std::runtime_error("gpuwhy was built with a libarchive that lacks xz, zstd or bzip2");
  }
  int status = archive_read_open(archive_.get(), this, nullptr, read_stored, nullptr);
  archive_entry* entry = nullptr;
  if (status == ARCHIVE_OK) status = archive_read_next_header(archive_.get(), &entry);
  check_reading();
  is_at_end_ = status == ARCHIVE_EOF;
  if (status < ARCHIVE_WARN || (is_at_end_ && is_gzip_damaged()))
    throw base::InputError(name_ + " is packed, and is damaged or cut short near its start");
}

ssize_t PackedFile::read_stored(archive* /*reader*/, void* self, const void** bytes) {
  PackedFile& file = *static_cast<PackedFile*>(self);
  if (file.read_ahead_ > kMostReadAhead) return -1;
  *bytes = file.stored_.data();
  const int count = gzread(file.gzip_.get(), file.stored_.data(), kReadBytes);
  const int system_error = errno;
  if (gzip_status(file.gzip_.get()) == Z_ERRNO) file.read_error_ = system_error;
  // Damage ends the bytes, and next() says so.
  if (count < 0) return 0;
  file.read_ahead_ += count;
  return count;
}

void PackedFile::check_reading() const {
  if (read_error_ != 0) throw base::InputError(fmt::format("cannot read {}: {}", name_, std::strerror(read_error_)));
}

bool PackedFile::is_gzip_damaged() const { return gzip_status(gzip_.get()) != Z_OK; }

std::uint64_t PackedFile::unread_size() const {
  struct stat status {};
  if (fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  return std::max<off_t>(status.st_size - lseek(file_.number(), 0, SEEK_CUR), 0);
}

std::string_view PackedFile::next() {
  if (is_at_end_) return {};
  const void* bytes = nullptr;
  size_t size = 0;
  la_int64_t offset = 0;
  read_ahead_ = 0;
  const int status = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
  check_reading();
  is_at_end_ = status != ARCHIVE_OK;
  if (status < ARCHIVE_OK || read_ahead_ > kMostReadAhead)
    damage_ = fmt::format("its {} data is cut short or damaged", archive_filter_name(archive_.get(), 0));
  if (is_gzip_damaged()) damage_ = "its gzip data is cut short or damaged";
  return is_at_end_ ? std::string_view() : std::string_view(static_cast<const char*>(bytes), size);
}

}  // namespace gpuwhy::files
