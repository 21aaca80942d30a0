// The job's output can be read back from a file only if no other program prints to that file.
#pragma once

namespace gpuwhy::trace {

// True if another program may print to the file that this descriptor of ours is open on, while we run.
bool may_be_shared(int descriptor);

}  // namespace gpuwhy::trace
