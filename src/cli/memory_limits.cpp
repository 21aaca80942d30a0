#include "cli/memory_limits.h"

#include "core/base/strings.h"
#include "host/os/root.h"

namespace gpuwhy::cli {
namespace {

std::optional<std::int64_t> bytes_in(const std::string& file) {
  return base::leading_number(os::Root().first_line(file));
}

std::int64_t file_cache(const std::string& folder, bool is_unified) {
  const std::string prefix = is_unified ? "" : "total_";
  std::int64_t bytes = 0;
  for (const std::string& line : base::words(os::Root().read(folder + "/memory.stat").text, "\n")) {
    const auto [key, value] = base::first_word(line);
    if (key == prefix + "active_file" || key == prefix + "inactive_file")
      bytes += base::leading_number(value).value_or(0);
  }
  return bytes;
}

}  // namespace

MemoryLimits::MemoryLimits() {
  constexpr std::int64_t kUnlimited = std::int64_t{1} << 60;
  for (const std::string& line : base::words(os::Root().read("/proc/self/cgroup").text, "\n")) {
    const auto cells = base::split(line, ':');
    if (cells.size() < 3 || !(cells[1].empty() || base::includes(base::split(cells[1], ','), "memory"))) continue;
    const bool is_unified = cells[1].empty();
    const std::string top = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    // A container may have its own group mounted at the top, though the path names it in full.
    for (auto path = base::words(base::join({cells.begin() + 2, cells.end()}, ":"), "/");; path.pop_back()) {
      const std::string folder = top + "/" + base::join(path, "/");
      const auto limit = bytes_in(folder + (is_unified ? "/memory.max" : "/memory.limit_in_bytes"));
      if (limit && *limit < kUnlimited) groups_.push_back({folder, is_unified, *limit});
      if (path.empty()) break;
    }
  }
}

bool MemoryLimits::leave_room_for(std::int64_t mib) const {
  return std::ranges::all_of(groups_, [&](const Group& group) {
    const auto used = bytes_in(group.folder + (group.is_unified ? "/memory.current" : "/memory.usage_in_bytes"));
    const std::int64_t lacking = (mib << 20) - (group.limit - used.value_or(0));
    return lacking <= 0 || file_cache(group.folder, group.is_unified) >= lacking;
  });
}

}  // namespace gpuwhy::cli
