#include "host/trace/job/recording.h"

#include <algorithm>

namespace gpuwhy::trace {

void Recording::add(std::string_view bytes, const Sifter& sift) {
  while (!bytes.empty()) {
    if (total_ - sifted_ == kTailBytes) make_room(sift);
    const size_t at = total_ % kTailBytes;
    const size_t count = bytes.copy(tail_.data() + at, std::min(kTailBytes - at, kTailBytes - (total_ - sifted_)));
    total_ += count;
    bytes.remove_prefix(count);
  }
}

void Recording::make_room(const Sifter& sift) {
  const std::string piece = tail(sifted_, kPieceBytes);
  const size_t line_end = std::string_view(piece).substr(kPieceBytes / 2).find_last_of("\r\n");
  const size_t size = line_end == std::string::npos ? piece.size() : kPieceBytes / 2 + line_end + 1;
  kept_size_ +=
      sift(std::string_view(piece).substr(0, size)).copy(kept_.data() + kept_size_, kept_.size() - kept_size_);
  sifted_ += size;
}

std::string Recording::tail(std::uint64_t start, size_t count) const {
  const size_t at = start % kTailBytes;
  std::string text(tail_.data() + at, std::min(count, kTailBytes - at));
  return text.append(tail_.data(), count - text.size());
}

std::string Recording::text() const {
  const std::uint64_t start = sifted_;
  return std::string(kept_.data(), kept_size_) + tail(start, std::min<std::uint64_t>(total_ - start, kTailBytes));
}

}  // namespace gpuwhy::trace
