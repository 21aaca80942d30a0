#include "simulator/grid.h"

#include <ucontext.h>

#include <array>
#include <vector>

namespace {

struct Thread {
  ucontext_t context;
  std::array<char, 16384> stack;
  bool is_done;
};

unsigned current_thread = 0;
unsigned current_block = 0;
unsigned blocks_in_grid = 0;
const std::function<void()>* current_kernel = nullptr;
std::vector<Thread> all_threads;
ucontext_t scheduler;

void run_thread() {
  (*current_kernel)();
  all_threads[current_thread].is_done = true;
}

void start(Thread& thread) {
  getcontext(&thread.context);
  thread.context.uc_stack = {.ss_sp = thread.stack.data(), .ss_size = thread.stack.size()};
  thread.context.uc_link = &scheduler;
  thread.is_done = false;
  makecontext(&thread.context, run_thread, 0);
}

void resume(Thread& thread) { swapcontext(&scheduler, &thread.context); }

}  // namespace

unsigned thread_index() { return current_thread; }
unsigned block_index() { return current_block; }
unsigned block_count() { return blocks_in_grid; }
void wait_for_block() { swapcontext(&all_threads[current_thread].context, &scheduler); }

void gpuwhy::simulator::run_grid(unsigned blocks, unsigned threads, bool threads_wait,
                                 const std::function<void()>& kernel) {
  blocks_in_grid = blocks;
  current_kernel = &kernel;
  if (threads_wait) all_threads.resize(threads);
  for (current_block = 0; current_block < blocks; ++current_block) {
    for (current_thread = 0; current_thread < threads; ++current_thread)
      threads_wait ? start(all_threads[current_thread]) : kernel();
    while (threads_wait && !all_threads.front().is_done) {
      for (current_thread = 0; current_thread < threads; ++current_thread) resume(all_threads[current_thread]);
    }
  }
}
