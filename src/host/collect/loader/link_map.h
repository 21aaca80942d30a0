// A LinkMap does on paper what the loader would do: it finds which files get loaded, and what they would lack.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "core/facts/framework.h"
#include "host/collect/loader/loader_search.h"

namespace gpuwhy::collect {

class LinkMap {
 public:
  struct Object {
    std::string name;  // by which it was asked for
    std::string path;  // empty if it was not found
    std::string found_by;
    const Object* loader = nullptr;
    bool is_linked = true;
    ProgramPaths paths;  // with the RPATH that it inherits
    std::unique_ptr<os::ElfFile> file;
  };

  // A place that a framework looks in by itself, before the loader's search or after it has failed.
  struct Detour {
    std::function<std::optional<Candidate>(const std::string& soname)> find;
    bool comes_first = false;
  };

  LinkMap(const os::Root& root, const os::Environment& environment, const std::string& program);

  void set_detour(Detour detour) { detour_ = std::move(detour); }
  // As dlopen from the program, by path.
  const Object& load(const std::string& path);
  // As dlopen from that object, by name.
  void open(const std::string& soname, const Object& from);

  const std::deque<Object>& objects() const { return objects_; }
  const Object* find(std::string_view name) const;
  // The symbol versions, and the symbols of interest, that the objects from this one on need and nothing loaded has.
  std::vector<facts::Gap> gaps(size_t first, const std::function<bool(std::string_view symbol)>& is_of_interest) const;

 private:
  Object& add(std::string name, Candidate candidate, const Object* loader);
  Candidate search(const std::string& soname, const Object& from) const;
  void load_dependencies();

  const os::Root& root_;
  const os::Environment& environment_;
  Detour detour_;
  std::deque<Object> objects_;
  size_t finished_ = 0;
};

}  // namespace gpuwhy::collect
