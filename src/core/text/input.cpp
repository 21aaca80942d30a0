#include "core/text/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cstring>
#include <memory>
#include <vector>

#include "core/text/encoding.h"
#include "host/os/descriptor.h"

namespace gpuwhy::text {
namespace {

constexpr unsigned kChunkBytes = 128 * 1024;
constexpr std::uint64_t kMaxDeflateRatio = 1032;

// zlib passes a file through as it is when it is not gzip.
class Unpacker {
 public:
  Unpacker(int descriptor, std::string name) : name_(std::move(name)), file_(gzdopen(dup(descriptor), "rb"), gzclose) {
    if (!file_) throw base::InputError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
    gzbuffer(file_.get(), kChunkBytes / 2);
  }

  std::string_view next() {
    const int count = gzread(file_.get(), buffer_.data(), kChunkBytes);
    if (error() == Z_ERRNO) throw base::InputError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
    return {buffer_.data(), static_cast<size_t>(std::max(count, 0))};
  }

  bool is_packed() { return gzdirect(file_.get()) == 0; }
  bool is_damaged() { return error() != Z_OK; }

 private:
  int error() {
    int code = Z_OK;
    gzerror(file_.get(), &code);
    return code;
  }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> buffer_ = std::vector<char>(kChunkBytes);
};

[[noreturn]] void refuse_size(const std::string& name, std::uint64_t limit) {
  throw base::InputError(fmt::format("{} holds more than {:g} MiB of text: raise --max-size, or pass its last part",
                                     name, static_cast<double>(limit) / (1 << 20)));
}

// Unpacking is far quicker than reading, so a file that is too large is found out first.
void check_size(int descriptor, const std::string& name, std::uint64_t limit) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return;
  const off_t start = lseek(descriptor, 0, SEEK_CUR);
  const auto size = static_cast<std::uint64_t>(status.st_size - start);
  if (size > limit) refuse_size(name, limit);
  if (size <= limit / kMaxDeflateRatio) return;
  Unpacker unpacker(descriptor, name);
  if (unpacker.is_packed()) {
    std::uint64_t total = 0;
    for (auto chunk = unpacker.next(); !chunk.empty(); chunk = unpacker.next()) {
      total += chunk.size();
      if (total > limit) refuse_size(name, limit);
    }
  }
  lseek(descriptor, start, SEEK_SET);
}

}  // namespace

InputEnd stream_input(const std::string& path, std::uint64_t limit, const ChunkSink& sink) {
  const std::string name = path == "-" ? "standard input" : path;
  const os::Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file.is_open()) throw base::InputError(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
  check_size(file.number(), name, limit);

  Unpacker unpacker(file.number(), name);
  std::string_view chunk = unpacker.next();
  if (chunk.empty() && unpacker.is_damaged()) throw base::InputError(name + " is a damaged gzip file");
  Decoder decoder(chunk);
  if (const std::string kind = decoder.is_wide() ? "" : binary_kind(chunk); !kind.empty()) {
    throw base::InputError(fmt::format("{} is {}, not text", name, kind));
  }
  InputEnd end;
  for (; !chunk.empty(); chunk = unpacker.next()) {
    end.bytes += chunk.size();
    if (end.bytes > limit) refuse_size(name, limit);
    sink(decoder.decode(chunk));
  }
  end.cut_short = unpacker.is_damaged();
  return end;
}

}  // namespace gpuwhy::text
