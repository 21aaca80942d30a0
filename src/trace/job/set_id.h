#pragma once

#include <sys/types.h>

namespace gpuwhy::trace {

// For a process that is stopped just after an exec. Under a tracer the kernel has denied a set-uid program its rights,
// and nothing tells of an exec beforehand. So this makes it repeat the exec, untraced. True if it is no longer ours.
bool release_if_privileged(pid_t process);

}  // namespace gpuwhy::trace
