#include "host/os/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "host/os/root.h"

namespace gpuwhy::os {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void require(bool holds) {
  if (!holds) throw std::system_error(errno, std::generic_category());
}

// A copy of the descriptor by which this process can write to that file already.
Descriptor inherited_output(const struct stat& file) {
  constexpr int kMostInherited = 256;
  for (int number = STDOUT_FILENO; number < kMostInherited; ++number) {
    if (is_open_on(number, file) && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY)
      return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }
  return {};
}

// The file that is written before it takes the other's place. Only one process can make it, so it is the lock too:
// that works where flock does not, as on many clusters.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : path_(target.parent_path() / ("." + target.filename().string() + ".gpuwhy")) {
    std::error_code ignored;
    auto last_seen = fs::file_time_type::min();
    auto since = std::chrono::steady_clock::now();
    while (true) {
      const mode_t mode = fs::exists(target, ignored) ? 0600 : 0666;
      file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
      if (file_.is_open() || errno != EEXIST) return;
      if (const auto seen = fs::last_write_time(path_, ignored); seen != last_seen) {
        last_seen = seen;
        since = std::chrono::steady_clock::now();
      }
      // Its maker was killed.
      if (std::chrono::steady_clock::now() - since > 10s) require(unlink(path_.c_str()) == 0 || errno == ENOENT);
      std::this_thread::sleep_for(5ms);
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (file_.is_open()) unlink(path_.c_str());
  }

  // False if the target cannot be replaced: its folder is closed to us, or it is mounted on its own.
  bool replace(const fs::path& target, std::string_view text) {
    if (!file_.is_open()) return false;
    if (struct stat old{}; stat(target.c_str(), &old) == 0) {
      // Only root may give a file away, and some file systems have no modes.
      if (fchown(file_.number(), old.st_uid, old.st_gid) != 0) return false;
      fchmod(file_.number(), old.st_mode & ALLPERMS);
    }
    require(write_all(file_.number(), text) && (fsync(file_.number()) == 0 || errno == EINVAL));
    if (rename(path_.c_str(), target.c_str()) != 0) return false;
    file_ = {};
    return true;
  }

 private:
  fs::path path_;
  Descriptor file_;
};

// What makes the file longer goes first, and is taken back if there is no room for it.
void write_in_place(const fs::path& path, std::string_view old, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  require(file.is_open() && lseek(file.number(), static_cast<off_t>(old.size()), SEEK_SET) >= 0);
  if (!write_all(file.number(), text.substr(std::min(old.size(), text.size())))) {
    const int error = errno;
    require(ftruncate(file.number(), static_cast<off_t>(old.size())) == 0);
    throw std::system_error(error, std::generic_category());
  }
  if (text.starts_with(old)) return;
  require(lseek(file.number(), 0, SEEK_SET) == 0 && write_all(file.number(), text.substr(0, old.size())) &&
          ftruncate(file.number(), static_cast<off_t>(text.size())) == 0);
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(fs::absolute(path)) {
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  require(exists || errno == ENOENT);
  if (exists && S_ISDIR(status.st_mode)) throw std::system_error(EISDIR, std::generic_category());
  if (exists) stream_ = inherited_output(status);
  is_stream_ = stream_.is_open() || (exists && !S_ISREG(status.st_mode));
  // A loop of links has failed above.
  while (!is_stream_ && fs::is_symlink(path_)) path_ = path_.parent_path() / fs::read_symlink(path_);
  require(stream_.is_open() || access((exists ? path_ : path_.parent_path()).c_str(), W_OK) == 0);
}

std::string OutputFile::contents() const {
  constexpr size_t kLargest = size_t{64} << 20;
  if (is_stream_) return "";
  Contents old = Root().read(path_.string(), kLargest);
  if (old.text.size() >= kLargest) old.error = EFBIG;
  if (!old.is_read() && !old.is_missing()) throw std::system_error(old.error, std::generic_category());
  return std::move(old.text);
}

void OutputFile::add_to_stream(std::string_view text) const {
  const Descriptor opened(stream_.is_open() ? -1 : open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const int destination = stream_.is_open() ? stream_.number() : opened.number();
  require(destination >= 0);
  // Another descriptor may have written further.
  lseek(destination, 0, SEEK_END);
  require(write_all(destination, text));
}

void OutputFile::update(const Edit& edit) const {
  // Past a limit on the size of files, the write must fail and not kill us.
  std::signal(SIGXFSZ, SIG_IGN);
  if (is_stream_) return add_to_stream(edit("").value_or(""));
  Draft draft(path_);
  const std::string old = contents();
  const auto text = edit(old);
  if (!text) return;
  const bool only_grows = !old.empty() && text->starts_with(old);
  if (only_grows || !draft.replace(path_, *text)) write_in_place(path_, old, *text);
}

}  // namespace gpuwhy::os
