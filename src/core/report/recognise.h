// These functions tell gpuwhy's own output from a file of the user's.
#pragma once

#include <string_view>

namespace gpuwhy::report {

// True for a snapshot, or for reports of `run` in any format with nothing else among them.
bool is_own_output(std::string_view text);
// True for a single report that found nothing.
bool is_all_clear(std::string_view report);

}  // namespace gpuwhy::report
