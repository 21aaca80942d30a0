// Where each framework keeps its binaries and its build's description, and how it finds CUDA's libraries.
#pragma once

#include <string>
#include <vector>

#include "host/collect/python/interpreter.h"

namespace gpuwhy::collect {

// When a framework looks in NVIDIA's wheels by itself.
enum class WheelSearch { kNever, kFirst, kLast, kOnRequest, kEverywhere };

struct Companion {
  std::string package;
  std::string module;
  std::vector<std::string> extensions;
};

struct Layout {
  facts::Framework framework;
  std::vector<std::string> loads;  // in the order of import
  std::vector<std::string> opens;  // names that the last of them opens while it runs
  std::vector<std::string> code;   // the files that hold its own kernels
  WheelSearch wheels = WheelSearch::kNever;
  std::vector<Companion> companions;
};

std::vector<Layout> find_frameworks(const os::Root& root, const Interpreter& interpreter);

}  // namespace gpuwhy::collect
