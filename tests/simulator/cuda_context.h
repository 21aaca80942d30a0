// A simulated context: its memory, and a clock that only work moves.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <string>

#include "simulator/calls.h"
#include "simulator/scenario.h"

namespace gpuwhy::simulator {

struct Buffer {
  char* bytes = nullptr;
  std::size_t size = 0;
};

struct Context {
  const Gpu* gpu;
  std::map<cuda::DevicePointer, Buffer> buffers;
  std::list<std::string> modules;
  double seconds = 0;

  // Null unless `address` starts a buffer of at least that size.
  char* buffer_at(cuda::DevicePointer address, std::size_t bytes = 0) const;
};

// Opens a call on the current context: the error to return, if any.
int enter_context(const char* call);
Context& current_context();

// A single bit, in the middle: the least that a check of the result must notice.
void corrupt_if_told(const char* call, void* data, std::size_t bytes);

}  // namespace gpuwhy::simulator
