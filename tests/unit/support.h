#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "core/advice/answer.h"
#include "core/text/reader.h"
#include "host/os/root.h"

namespace gpuwhy {

// One reader serves every test, as building it takes longer than reading a text.
inline facts::Facts read_facts(std::string_view text) {
  static facts::Facts facts;
  static text::Reader reader(facts);
  facts = {};
  reader.read_text("text", text);
  return facts;
}

inline std::string fixture(const std::string& name) { return os::Root(FIXTURES).read("/" + name).text; }

}  // namespace gpuwhy
