#include "host/trace/job/job_control.h"

#include <sys/ioctl.h>

#include "core/base/strings.h"
#include "host/os/root.h"
#include "host/trace/process_image.h"

namespace gpuwhy::trace {

void JobControl::on_new_process(pid_t process) {
  if (std::ranges::none_of(followed_, [](const auto& entry) { return entry.second.is_shell; })) return;
  const auto parent = followed_.find(os::ProcessFiles(process).status_id("PPid"));
  if (parent != followed_.end() && parent->second.is_shell) followed_[process].is_shell = true;
}

std::optional<int> JobControl::real_descriptor(pid_t process, int descriptor) const {
  const os::ProcessFiles files(process);
  const auto device_of = [&](int number) {
    const auto file = files.open_file(number);
    return file && S_ISCHR(file->st_mode) ? file->st_rdev : 0;
  };
  const auto terminal = std::ranges::find(terminals_, device_of(descriptor), &TerminalPair::ours);
  if (terminal == terminals_.end()) return std::nullopt;
  for (const std::string& name : os::Root().list(files.path("fd"))) {
    const int number = base::leading_int(name).value_or(-1);
    if (device_of(number) == terminal->real) return number;
  }
  return std::nullopt;
}

void JobControl::on_call_stop(pid_t process) {
  // bash takes the foreground within its first hundred.
  constexpr int kMostCalls = 1000;
  const auto found = followed_.find(process);
  auto registers = found == followed_.end() ? std::nullopt : registers_of(process);
  if (!registers) return;
  Followed& followed = found->second;
  os::SystemCall call = os::call_in(*registers);
  if (const auto own = std::exchange(followed.own_descriptor, std::nullopt)) {
    // Where the result takes the argument's place, there is nothing to put back.
    if (!os::kKeepsArguments) return;
    call.arguments[0] = *own;
  } else {
    if (!os::is_entering_call(*registers)) return;
    const int request = call.number == SYS_ioctl ? call.as_int(1) : 0;
    const bool is_job_control = base::includes(std::array{TIOCGPGRP, TIOCSPGRP, TIOCGSID}, request);
    const bool is_wanted = is_job_control || (followed.is_shell && request != 0);
    const auto real = is_wanted ? real_descriptor(process, call.as_int(0)) : std::nullopt;
    if (!real) {
      if (!followed.is_shell && ++followed.calls > kMostCalls) forget(process);
      return;
    }
    followed.is_shell |= request == TIOCSPGRP;
    followed.own_descriptor = std::exchange(call.arguments[0], *real);
  }
  os::replace_call(*registers, call);
  set_registers(process, *registers);
}

}  // namespace gpuwhy::trace
