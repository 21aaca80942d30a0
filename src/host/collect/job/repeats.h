// Repeats drops the lines of a job's output that differ from earlier ones only in their numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuwhy::collect {

// A long output says the same things again and again, with other numbers. To read them all would slow the job down.
class Repeats {
 public:
  // An empty line stands for each run of lines whose like has been seen often.
  std::string without_them(std::string_view lines);

 private:
  struct Entry {
    std::uint64_t key = 0;
    std::uint16_t count = 0;
    bool numbers_matter = false;
  };

  Entry& count(std::uint64_t key);
  bool is_repeat(std::string_view line, std::uint64_t shape);

  std::vector<Entry> entries_;
};

}  // namespace gpuwhy::collect
