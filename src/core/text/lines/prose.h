// These functions tell what a person asserts from what they deny or only wonder about.
#pragma once

#include <string_view>

namespace gpuwhy::text {

// True if the clause that leads up to `at` negates or only supposes it: "I never suspend", "make sure that it is on".
bool is_denied(std::string_view line, size_t at);

// The same for a quoted message, where only the word just before counts: "no Xid 79", "not a segfault".
bool is_message_denied(std::string_view line, size_t at);

// The sentence around `at`.
std::string_view sentence_at(std::string_view line, size_t at);

}  // namespace gpuwhy::text
