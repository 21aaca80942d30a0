// A Line is what the readers see of the input. All that a report quotes of it comes through here, without secrets.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/facts/fact.h"

namespace gpuwhy::text {

struct Line {
  std::string_view text;  // cleaned, without prefixes
  std::string_view file;
  std::uint64_t number = 0;
  std::uint64_t position = 0;  // counts lines that are not empty, through all files
  facts::Place place = facts::Place::kUnknown;
  const facts::Sender* sender = nullptr;
  std::string_view before;  // if the text is only a part of its line: a secret may have begun here
  bool is_fetched = false;  // the user has not seen it, so a message too is quoted by its plain words alone

  facts::Origin origin(facts::Strength strength = facts::Strength::kOutput) const;
  // For a message: the line, or of a long one the part around these bytes.
  std::string quote(size_t begin = 0, size_t end = 0) const;
  // For a circumstance, which may be mentioned on any line: these bytes, and the plain words around them.
  std::string quote_words(size_t begin, size_t end) const;
  facts::Sign sign(std::string id, std::string_view detail = {}) const;
};

// The start of the character that has this byte.
size_t character_start(std::string_view text, size_t at);

}  // namespace gpuwhy::text
