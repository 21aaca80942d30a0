// This tells when a program died of something that has nothing to do with a GPU.
#pragma once

#include <optional>
#include <string_view>

namespace gpuwhy::text {

// If a program's output ends in a Python exception of a kind that no GPU causes, where the chain that led to it starts.
std::optional<size_t> start_of_unrelated_ending(std::string_view output);

}  // namespace gpuwhy::text
