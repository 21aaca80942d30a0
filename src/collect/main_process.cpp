#include "collect/main_process.h"

#include "facts/text.h"
#include "os/root.h"

namespace gpuwhy::collect {

std::optional<trace::Scene> main_process() {
  constexpr size_t kMostProcesses = 256;
  // Containers of one pod may share their process ids, but never their mounts.
  const std::string mounts = os::ProcessFiles(getpid()).link("ns/mnt");
  const std::string own_program = os::ProcessFiles(getpid()).link("exe");
  std::map<pid_t, trace::Scene> scenes;
  for (const std::string& name : os::Root().list("/proc")) {
    const pid_t id = facts::leading_int(name).value_or(0);
    const os::ProcessFiles process(id);
    if (id != 0 && scenes.size() < kMostProcesses && process.link("ns/mnt") == mounts &&
        process.link("exe") != own_program)
      scenes.emplace(id, trace::scene_of(id));
  }
  std::erase_if(scenes, [](const auto& entry) { return entry.second.environment.empty(); });
  const auto uses_cuda = std::ranges::find_if(scenes, [](const auto& entry) { return entry.second.uses_cuda(); });
  if (uses_cuda != scenes.end()) return uses_cuda->second;
  if (scenes.empty()) return std::nullopt;
  // What a wrapper exports shows only in its children.
  auto main = scenes.begin();
  for (auto other = scenes.begin(); other != scenes.end(); ++other) {
    const std::string_view program = facts::file_name(main->second.executable);
    const bool is_wrapper = program.ends_with("sh") || facts::contains_any(program, {"init", "tini", "busybox"});
    if (is_wrapper && os::ProcessFiles(other->first).status_id("PPid") == main->first) main = other;
  }
  return main->second;
}

}  // namespace gpuwhy::collect
