// These functions read a rank or a host from the start of a line. They set only what is sure.
#pragma once

#include <string_view>

#include "core/facts/fact.h"

namespace gpuwhy::text {

// From one prefix that was taken off. `is_after_other` is false for a line's first.
void note_sender_in_prefix(std::string_view prefix, bool is_after_other, facts::Sender& sender);

// From the prefixes that stay in the text: NCCL's, pdsh's, and Ray's with an address.
void note_sender_in_text(std::string_view text, facts::Sender& sender);

}  // namespace gpuwhy::text
