// These functions read nvidia-smi's fields, which -q, -q -x and --query-gpu name in slightly different ways.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/facts/gpu.h"

namespace gpuwhy::text {

// "FB Memory Usage" and "fb_memory_usage" give the same key.
std::string field_key(std::string_view name);

std::optional<facts::ComputeMode> compute_mode_named(std::string_view name);

// `section` and `key` come from field_key. What it does not know, it ignores.
void set_smi_field(facts::Gpu& gpu, std::string_view section, std::string_view key, std::string_view value);

}  // namespace gpuwhy::text
