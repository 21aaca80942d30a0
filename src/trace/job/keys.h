#pragma once

namespace gpuwhy::trace {

// A pager reads its keys from standard error's terminal, which is ours and gets none. Any other program reads the real
// one. So keys are passed on only while a process waits for them on ours.

// True while the job's terminal is set to give single keys.
bool takes_single_keys(int master);
// False if keys are waiting that nobody has asked for.
bool pass_keys(int real_terminal, int master);

}  // namespace gpuwhy::trace
