#include "host/collect/job/main_process.h"

#include "core/base/strings.h"
#include "host/os/root.h"

namespace gpuwhy::collect {

std::optional<trace::ProcessContext> main_process() {
  constexpr size_t kMostProcesses = 256;
  // Containers of one pod may share their process ids, but never their mounts.
  const std::string mounts = os::ProcessFiles(getpid()).link("ns/mnt");
  const std::string own_program = os::ProcessFiles(getpid()).link("exe");
  std::map<pid_t, trace::ProcessContext> contexts;
  for (const std::string& name : os::Root().list("/proc")) {
    const pid_t id = base::leading_int(name).value_or(0);
    const os::ProcessFiles process(id);
    if (id != 0 && contexts.size() < kMostProcesses && process.link("ns/mnt") == mounts &&
        process.link("exe") != own_program)
      contexts.emplace(id, trace::context_of(id));
  }
  std::erase_if(contexts, [](const auto& entry) { return entry.second.environment.empty(); });
  const auto uses_cuda = std::ranges::find_if(contexts, [](const auto& entry) { return entry.second.uses_cuda(); });
  if (uses_cuda != contexts.end()) return uses_cuda->second;
  if (contexts.empty()) return std::nullopt;
  // What a wrapper exports shows only in its children.
  auto main = contexts.begin();
  for (auto other = contexts.begin(); other != contexts.end(); ++other) {
    const std::string_view program = base::file_name(main->second.executable);
    const bool is_wrapper = program.ends_with("sh") || base::contains_any(program, {"init", "tini", "busybox"});
    if (is_wrapper && os::ProcessFiles(other->first).status_id("PPid") == main->first) main = other;
  }
  return main->second;
}

}  // namespace gpuwhy::collect
