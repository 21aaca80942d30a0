// A Document is one file while it is read. Its lines go to the reader, but for a snapshot among them, and a Dockerfile
// or the like that it quotes becomes the plan.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/explain/snapshot_catcher.h"
#include "core/text/reader.h"

namespace gpuwhy::explain {

// Both functions throw InputError for a snapshot that cannot be used.
class Document {
 public:
  // `facts` are those that the reader fills.
  Document(std::string_view name, text::Reader& reader, facts::Facts& facts);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const std::string& name() const { return name_; }
  void feed(std::string_view piece);
  // Gives the snapshot, if there was one.
  std::optional<facts::Facts> finish();

 private:
  void read(std::string_view piece);
  std::optional<facts::Facts> relayed_snapshot(std::string_view report);

  std::string name_;
  text::Reader& reader_;
  facts::Facts& facts_;
  SnapshotCatcher catcher_;
  std::string start_;
  bool is_empty_ = true;
};

}  // namespace gpuwhy::explain
