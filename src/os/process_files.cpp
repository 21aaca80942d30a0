#include "os/process_files.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>

#include "os/root.h"

namespace gpuwhy::os {
namespace {

std::string field(const std::string& status, std::string_view key) {
  const size_t at = ("\n" + status).find("\n" + std::string(key) + ":\t");
  if (at == std::string::npos) return "";
  const size_t start = at + key.size() + 2;
  return status.substr(start, status.find('\n', start) - start);
}

pid_t id_in(const std::string& text) { return static_cast<pid_t>(std::strtol(text.c_str(), nullptr, 10)); }

std::vector<pid_t> ids_in(const std::string& folder) {
  std::vector<pid_t> ids;
  for (const std::string& name : Root().list(folder)) {
    if (id_in(name) > 0) ids.push_back(id_in(name));
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

std::string ProcessFiles::read(std::string_view name) const { return Root().read(path(name)).text; }
std::string ProcessFiles::link(std::string_view name) const { return Root().link_target(path(name)); }
std::string ProcessFiles::status(std::string_view key) const { return field(read("status"), key); }
pid_t ProcessFiles::status_id(std::string_view key) const { return id_in(status(key)); }
std::vector<pid_t> ProcessFiles::threads() const { return ids_in(path("task")); }

bool ProcessFiles::status_has_signal(std::string_view key, int signal) const {
  return (std::strtoull(status(key).c_str(), nullptr, 16) >> (signal - 1) & 1) != 0;
}

std::vector<std::string> ProcessFiles::mapped_files() const {
  std::set<std::string> paths;
  const std::string maps = read("maps");
  for (size_t slash = 0; (slash = maps.find('/', slash)) != std::string::npos;) {
    const size_t end = maps.find('\n', slash);
    paths.insert(maps.substr(slash, end - slash));
    slash = end;
  }
  return {paths.begin(), paths.end()};
}

std::vector<pid_t> family_of(pid_t process) {
  std::multimap<pid_t, pid_t> children;
  std::set<pid_t> living;
  std::vector<pid_t> family = {process};
  for (const pid_t id : ids_in("/proc")) {
    const std::string status = ProcessFiles(id).read("status");
    if (!status.empty() && !field(status, "State").starts_with('Z')) living.insert(id);
    if (id != process && id_in(field(status, "TracerPid")) == getpid()) {
      family.push_back(id);
    } else if (id != process) {
      children.emplace(id_in(field(status, "PPid")), id);
    }
  }
  for (size_t next = 0; next < family.size(); ++next) {
    for (auto [child, end] = children.equal_range(family[next]); child != end; ++child) family.push_back(child->second);
  }
  std::erase_if(family, [&](pid_t id) { return !living.contains(id) || id == getpid(); });
  std::ranges::sort(family);
  return family;
}

ProcessMemory::ProcessMemory(pid_t id) : file_(open(ProcessFiles(id).path("mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::string ProcessMemory::bytes(std::uint64_t address, size_t count) const {
  std::string text(count, '\0');
  text.resize(std::max<ssize_t>(pread(file_.number(), text.data(), count, static_cast<off_t>(address)), 0));
  return text;
}

std::string ProcessMemory::c_string(std::uint64_t address, size_t limit) const {
  const std::string text = bytes(address, limit);
  return text.substr(0, text.find('\0'));
}

std::vector<std::uint64_t> ProcessMemory::words(std::uint64_t address, size_t count) const {
  const std::string text = bytes(address, count * sizeof(std::uint64_t));
  std::vector<std::uint64_t> values(text.size() / sizeof(std::uint64_t));
  if (!values.empty()) std::memcpy(values.data(), text.data(), values.size() * sizeof(std::uint64_t));
  return values;
}

}  // namespace gpuwhy::os
