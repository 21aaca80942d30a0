#include "core/text/lines/line_splitter.h"

#include "core/base/strings.h"

namespace gpuwhy::text {

void LineSplitter::emit(std::string_view line) {
  const char other = ending_ == '\n' ? '\r' : '\n';
  for (size_t cut = line.find(other); cut != std::string_view::npos; cut = line.find(other)) {
    if (cut > 0) sink_(line.substr(0, cut), number_);
    line.remove_prefix(cut + 1);
  }
  if (!line.empty()) sink_(line, number_);
}

void LineSplitter::feed(std::string_view chunk) {
  if (ending_ == 0 && base::contains(chunk, "\n")) ending_ = '\n';
  if (ending_ == 0 && chunk.find('\r') < chunk.size() - 1) ending_ = '\r';
  for (size_t end = chunk.find(ending_ == 0 ? '\n' : ending_); end != std::string_view::npos;
       end = chunk.find(ending_)) {
    emit(pending_.empty() ? chunk.substr(0, end) : std::string_view(pending_.append(chunk.substr(0, end))));
    pending_.clear();
    ++number_;
    chunk.remove_prefix(end + 1);
  }
  pending_.append(chunk);
  if (pending_.size() > kMaxLineBytes) {
    constexpr size_t kOverlap = 512;
    emit(pending_);
    pending_.erase(0, pending_.size() - kOverlap);
  }
}

void LineSplitter::finish() {
  if (ending_ == 0) ending_ = '\n';
  emit(pending_);
  pending_.clear();
}

}  // namespace gpuwhy::text
