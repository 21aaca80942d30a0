// These functions take out of a user's line what a report has no need of. A secret cannot be told by its form, so they
// go by its place: the value of a variable or an option stays only if that is known to bear on the GPU.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuwhy::knowledge {

enum class Care {
  kVariables,   // their values, credentials in URLs, and whatever is named like a secret
  kOptionsToo,  // and the values of options, and the paths of URLs
};

struct Span {
  size_t begin = 0;
  size_t end = 0;
  bool is_secret = false;  // otherwise it is merely not needed
};

// In order, and apart from each other.
std::vector<Span> private_spans(std::string_view line, Care care = Care::kOptionsToo);
// This part of the line, with "SECRET" or "..." for each of the spans.
std::string without_spans(std::string_view line, const std::vector<Span>& spans, Span part);
std::string without_secrets(std::string_view line, Care care = Care::kOptionsToo);

}  // namespace gpuwhy::knowledge
