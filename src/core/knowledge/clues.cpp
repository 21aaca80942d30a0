#include "core/knowledge/clues.h"

namespace gpuwhy::knowledge {

const std::vector<Clue>& clues() {
  static const auto all = [] {
    std::vector<Clue> list;
    read_documents("clues/", [&](const Entry& file) {
      for (const Entry& entry : file.entries("clue")) {
        for (const auto& [key, stance] : {std::pair{"excludes", Stance::kExcludes},
                                          {"doubts", Stance::kDoubts},
                                          {"favours", Stance::kFavours},
                                          {"supports", Stance::kSupports},
                                          {"shows", Stance::kShows}}) {
          if (entry.list(key).empty()) continue;
          list.push_back({entry.list(key), stance, Condition::from(entry), entry.text("why")});
        }
      }
    });
    return list;
  }();
  return all;
}

const std::vector<Note>& notes() {
  static const auto all = [] {
    std::vector<Note> list;
    read_documents("notes", [&](const Entry& file) {
      for (const Entry& entry : file.entries("note")) {
        list.push_back({Condition::from(entry), entry.text("text")});
      }
    });
    return list;
  }();
  return all;
}

const std::vector<Question>& questions() {
  static const auto all = [] {
    std::vector<Question> list;
    read_documents("steps", [&](const Entry& file) {
      for (const Entry& entry : file.entries("step")) {
        list.push_back({Condition::from(entry), entry.list("separates"), {entry.text("text"), entry.text("command")}});
      }
    });
    return list;
  }();
  return all;
}

}  // namespace gpuwhy::knowledge
