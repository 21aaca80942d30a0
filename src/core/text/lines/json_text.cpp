#include "core/text/lines/json_text.h"

#include <nlohmann/json.hpp>

#include "core/base/strings.h"

namespace gpuwhy::text {
namespace {

using Json = nlohmann::json;

// Streams, so that neither depth nor size costs more than the line itself.
class TextCollector : public nlohmann::json_sax<Json> {
 public:
  std::string text() const { return has_message_ ? message_ : everything_; }

  bool key(std::string& name) override {
    key_ = base::lower(name);
    return true;
  }

  bool string(std::string& value) override {
    if (base::is_one_of(key_, {"log", "msg", "message", "textpayload", "error", "err", "exc_info", "exception"})) {
      has_message_ = true;
      message_.append(message_.empty() ? "" : " ").append(value);
    }
    if (key_.starts_with("image/")) return true;
    if (key_.size() < kMaxLabel && base::contains_any(key_, {"version", "cuda", "nvidia"})) everything_ += key_ + ": ";
    everything_.append(value).append(value.ends_with('\n') ? "" : "\n");
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return true; }
  bool end_object() override { return true; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr size_t kMaxLabel = 32;

  std::string key_;
  std::string message_;
  std::string everything_;
  bool has_message_ = false;
};

std::optional<std::string> collect(std::string_view json) {
  TextCollector collector;
  return Json::sax_parse(json, &collector) ? std::optional(collector.text()) : std::nullopt;
}

}  // namespace

std::optional<std::string> text_in_json(std::string_view line) {
  if (line.ends_with(',')) line.remove_suffix(1);
  if (line.starts_with('{') && line.ends_with('}')) {
    return base::trim(line.substr(1)).starts_with('"') ? collect(line) : std::nullopt;
  }
  // Without an escape, a string reads well enough with its quotes on.
  if (!line.starts_with('"') || !line.ends_with('"') || !base::contains(line, "\\")) return std::nullopt;
  if (auto text = collect(line)) return text;
  return collect("{" + std::string(line) + "}");
}

}  // namespace gpuwhy::text
