// This writes facts as JSON, by the list in fields.h.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/facts/facts.h"

namespace gpuwhy::facts {

// Keys are only ever added: scripts rely on them.
nlohmann::ordered_json as_json(const Facts& facts);

}  // namespace gpuwhy::facts
