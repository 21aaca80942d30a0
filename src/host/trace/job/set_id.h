// A set-uid program loses its rights when it starts under a tracer, and these functions give them back.
#pragma once

#include <sys/types.h>

namespace gpuwhy::trace {

// These are for a process that is stopped just after an exec.

// True if the program may have been denied rights for being traced: it is set-uid, or we may not look at it.
bool may_have_lost_rights(pid_t process);
// Nothing tells of an exec beforehand. So the process is made to repeat it, as soon as it is no longer traced.
void prepare_second_exec(pid_t process);

}  // namespace gpuwhy::trace
