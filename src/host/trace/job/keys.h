// A pager reads its keys from standard error's terminal, which is ours and gets none. Any other program reads the real
// one. So keys are passed on only while a process waits for them on ours.
#pragma once

#include <sys/types.h>

#include <vector>

namespace gpuwhy::trace {

// The descriptors from which a blocked thread waits to read.
std::vector<int> awaited_descriptors(pid_t thread);

bool has_unread_keys(int real_terminal);
// True if a process of the job waits to read from our terminal, and is in the foreground of the real one.
bool are_keys_wanted(const std::vector<pid_t>& processes, int real_terminal, int master, dev_t ours);
void pass_keys(int real_terminal, int master);

}  // namespace gpuwhy::trace
