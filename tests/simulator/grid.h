// Runs a kernel's own source on the CPU. It gives what the source takes from CUDA.
#pragma once

#include <functional>

#define KERNEL inline
#define DEVICE inline
#define SHARED static

unsigned thread_index();
unsigned block_index();
unsigned block_count();
void wait_for_block();
inline void add_to(unsigned* total, unsigned amount) { *total += amount; }

namespace gpuwhy::simulator {

// Block after block. Where the threads wait for each other, each gets a stack of its own.
void run_grid(unsigned blocks, unsigned threads, bool threads_wait, const std::function<void()>& kernel);

}  // namespace gpuwhy::simulator
