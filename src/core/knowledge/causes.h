// The causes that gpuwhy can name: data/causes/ and data/tables/causes.tsv.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/knowledge/condition.h"

namespace gpuwhy::knowledge {

enum class Layer { kHardware, kKernel, kAccess, kDriver, kDevice, kLibraries, kFramework, kProgram };

std::string_view layer_name(Layer layer);

struct Step {
  std::string text;
  std::string command;
};

struct Fix {
  std::string text;  // a second line, if there is one, is to be copied into a file
  std::string command;
  bool needs_admin = false;
  Condition condition;
};

struct Cause {
  std::string id;
  Layer layer = Layer::kHardware;
  bool residual = false;              // it leads only when nothing else has support
  std::vector<std::string> explains;  // causes that it brings about, or whose symptoms it borrows
};

struct Page {
  std::string summary;
  std::string meaning;
  Step confirm;
  std::vector<Fix> fixes;  // the mildest first
  std::vector<std::string> sources;
};

// Lowest layer first.
const std::vector<Cause>& causes();
const Cause* find_cause(std::string_view id);
const Cause& cause(std::string_view id);
const Page& page(const Cause& cause);

}  // namespace gpuwhy::knowledge
