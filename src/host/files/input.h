// These functions bring a file's text to the core, whatever it is packed or encoded in. The path "-" is standard input.
// They throw InputError for a file that cannot be read, is no text or is too large.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/explain/explainer.h"
#include "core/plans/syntax/source_file.h"
#include "host/files/decoder.h"

namespace gpuwhy::files {

constexpr std::uint64_t kDefaultSizeLimit = std::uint64_t{1} << 30;

// Passes the text on in pieces of UTF-8, at least one. `limit` counts the unpacked bytes.
// Gives the reason if the text ended early, as that of a packed file does where it is cut short.
std::string stream_text(const std::string& path, std::uint64_t limit, BadBytes bad_bytes,
                        const std::function<void(std::string_view)>& sink);

void feed_file(const std::string& path, std::uint64_t limit, explain::Explainer& explainer);
facts::Facts read_snapshot(const std::string& path);
plans::SourceFile read_source_file(const std::string& path);

}  // namespace gpuwhy::files
