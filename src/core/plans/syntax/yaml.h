// A Yaml is a tree with line numbers, of bounded depth and size however its aliases multiply.
#pragma once

#include <memory>

#include "core/plans/syntax/source_file.h"

namespace gpuwhy::plans {

struct Yaml {
  using Link = std::shared_ptr<const Yaml>;

  std::string text;
  size_t line = 0;
  std::vector<Link> items;                            // of a sequence
  std::vector<std::pair<std::string, Link>> entries;  // of a mapping, with merge keys resolved
  size_t size = 1;                                    // with its aliases written out
  int depth = 0;
  bool exists = false;

  // One that does not exist for a key that is not there.
  const Yaml& operator[](std::string_view key) const;
};

// One for each document.
std::vector<Yaml::Link> parse_yaml(const SourceFile& file);

}  // namespace gpuwhy::plans
