#include "host/collect/loader/library_file.h"

#include <unistd.h>

#include "core/base/pattern.h"
#include "core/base/strings.h"
#include "host/os/elf_file.h"

namespace gpuwhy::collect {
namespace {

using facts::LibraryKind;

// A bare search for a version would be wrong: libcuda holds many old ones.
std::optional<base::Version> version_of(const facts::Library& library, const os::ElfFile& file) {
  constexpr int kOldestBranch = 100;
  constexpr std::string_view kMark = "nvidia-application-profiles-";
  const std::string_view name = base::file_name(library.real_path);
  auto version = base::Version::parse(name.substr(std::min(name.find(".so.") + 4, name.size())));
  if (version && version->major() >= kOldestBranch) return version;
  const std::string_view strings = file.section(".rodata");
  for (size_t at = strings.find(kMark); at != std::string_view::npos; at = strings.find(kMark, at + 1)) {
    version = base::Version::parse(strings.substr(at + kMark.size()));
    if (version) return version;
  }
  return std::nullopt;
}

std::vector<int> allowed_branches(std::string_view note) {
  static const base::Regex list(R"("driver" *: *\[([\d, ]*)\])");
  std::vector<int> branches;
  const auto match = list.find(note);
  for (const std::string& word : base::words(match ? (*match)[1] : "", ", "))
    branches.push_back(base::leading_int(word).value_or(0));
  return branches;
}

// Others must not be able to swap the file: not in its folder, nor by renaming a folder above it.
bool is_trusted(const os::Root& root, std::string_view path) {
  for (int depth = 0;; path = base::folder_of(path), ++depth) {
    const auto status = root.status(path);
    if (!status || (status->st_uid != 0 && status->st_uid != geteuid())) return false;
    const bool others_write = (status->st_mode & S_IWOTH) != 0 ||
                              ((status->st_mode & S_IWGRP) != 0 && status->st_gid != 0 && status->st_gid != getegid());
    if (others_write && (depth < 2 || (status->st_mode & S_ISVTX) == 0)) return false;
    if (path == "/" || path == ".") return true;
  }
}

}  // namespace

bool is_trusted_library(const os::Root& root, const std::string& path) {
  return is_trusted(root, root.real_path(path)) &&
         is_trusted(root, root.real_path(base::folder_of(path)) + "/" + std::string(base::file_name(path)));
}

facts::Library identify_library(const os::Root& root, const std::string& soname, const std::string& path) {
  facts::Library library{soname, path, root.real_path(path)};
  library.origin = {path};
  library.trusted = is_trusted_library(root, path);
  const os::ElfFile file(root.locate(path));
  if (!file.is_elf() || !file.is_native()) {
    library.kind = LibraryKind::kUnusable;
    library.problem = file.is_elf() ? kOtherProcessor : "it is empty, damaged or unreadable";
    return library;
  }
  // A stub cannot reach a kernel. WSL's libcuda does so through another library.
  if (!file.imports("ioctl") && !file.imports("dlopen")) {
    library.kind = LibraryKind::kStub;
    return library;
  }
  library.version = version_of(library, file);
  const std::string_view note = file.section(".note.cuda.fwd_compatibility");
  library.allowed_branches = allowed_branches(note);
  // Older compat libraries have no note, and only their folder tells.
  const bool in_compat_folder = base::contains_any(library.real_path, {"/compat/", "/cuda-compat"});
  library.kind =
      soname == "libcuda.so.1" && (!note.empty() || in_compat_folder) ? LibraryKind::kCompat : LibraryKind::kDriver;
  return library;
}

}  // namespace gpuwhy::collect
