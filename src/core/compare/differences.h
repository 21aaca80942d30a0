// These types hold what differs between machines and could matter. Clocks, load, ids and job numbers are left out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/facts/facts.h"

namespace gpuwhy::compare {

// By how suspect a difference in it is, then by name.
using Traits = std::map<std::pair<int, std::string>, std::string>;

Traits traits_of(const facts::Facts& facts);

struct Difference {
  std::string what;
  std::string usual;
  std::string here;
};

struct Likeness {
  std::vector<std::string> machines;
  std::vector<Difference> differences;  // from the first group, the most suspect first
};

class Grouping {
 public:
  void add(const std::string& name, const facts::Facts& facts);
  // The largest first, or of equals the one that came first; then the others, the most suspect first.
  std::vector<Likeness> groups() const;

 private:
  struct Machine {
    std::string name;
    const Traits* traits;
    std::map<std::string, double> speeds;  // of its slowest GPU
  };
  using Alike = std::map<Traits, std::pair<size_t, std::vector<std::string>>>;  // with the order of arrival

  Alike alike() const;

  std::set<Traits> kinds_;
  std::vector<Machine> machines_;
};

}  // namespace gpuwhy::compare
