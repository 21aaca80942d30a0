#include "host/collect/loader/link_map.h"

#include <elf.h>

#include "core/base/strings.h"

namespace gpuwhy::collect {
namespace {

constexpr size_t kMostObjects = 512;
constexpr size_t kMostGaps = 4;

}  // namespace

LinkMap::LinkMap(const os::Root& root, const os::Environment& environment, const std::string& program)
    : root_(root), environment_(environment) {
  add(std::string(base::file_name(program)), {root.real_path(program)}, nullptr);
  for (const std::string& preload : base::words(os::value_of(environment, "LD_PRELOAD"), ": ")) {
    const os::ElfFile file(root.locate(preload));
    for (const std::string& soname : file.dynamic_strings(DT_SONAME))
      add(soname, {preload, "LD_PRELOAD"}, &objects_.front());
  }
  load_dependencies();
}

const LinkMap::Object* LinkMap::find(std::string_view name) const {
  const auto found = std::ranges::find(objects_, name, &Object::name);
  return found == objects_.end() ? nullptr : &*found;
}

const LinkMap::Object& LinkMap::load(const std::string& path) {
  const Object* known = find(base::file_name(path));
  if (known != nullptr && !known->path.empty()) return *known;
  const Object& object = add(std::string(base::file_name(path)), {path}, &objects_.front());
  load_dependencies();
  return object;
}

void LinkMap::open(const std::string& soname, const Object& from) {
  if (find(soname) != nullptr) return;
  add(soname, search(soname, from), &from).is_linked = false;
  load_dependencies();
}

LinkMap::Object& LinkMap::add(std::string name, Candidate candidate, const Object* loader) {
  Object& object =
      objects_.emplace_back(Object{std::move(name), std::move(candidate.path), std::move(candidate.found_by), loader});
  object.file = std::make_unique<os::ElfFile>(root_.locate(object.path));
  object.is_linked = loader == nullptr || loader->is_linked;
  object.paths = paths_in(*object.file, object.path);
  if (loader != nullptr)
    object.paths.rpath.insert(object.paths.rpath.end(), loader->paths.rpath.begin(), loader->paths.rpath.end());
  return object;
}

Candidate LinkMap::search(const std::string& soname, const Object& from) const {
  if (base::contains(soname, "/")) return root_.exists(soname) ? Candidate{soname, "its path"} : Candidate();
  const auto detour = detour_.find ? detour_.find(soname) : std::nullopt;
  if (detour && detour_.comes_first) return *detour;
  for (Candidate& candidate : search_library(root_, environment_, from.paths.in_effect(), soname)) {
    if (os::ElfFile(root_.locate(candidate.path)).is_native()) return candidate;
  }
  return detour.value_or(Candidate());
}

// Breadth first, as the loader goes: the first to ask for a name decides which copy all get.
void LinkMap::load_dependencies() {
  for (; finished_ < objects_.size(); ++finished_) {
    const Object& object = objects_[finished_];
    for (const std::string& soname : object.file->dynamic_strings(DT_NEEDED)) {
      const bool is_the_loader = soname.starts_with("ld-linux");
      if (!is_the_loader && find(soname) == nullptr && objects_.size() < kMostObjects)
        add(soname, search(soname, object), &object);
    }
  }
}

std::vector<facts::Gap> LinkMap::gaps(size_t first,
                                      const std::function<bool(std::string_view symbol)>& is_of_interest) const {
  std::vector<facts::Gap> gaps;
  // A library that is missing accounts for any number of symbols.
  const bool is_complete = std::ranges::none_of(objects_, [](const Object& object) {
    return object.path.empty() && !base::starts_with_any(object.name, {"libcuda.so", "libnvidia-"});
  });
  for (size_t index = first; index < objects_.size() && gaps.size() < kMostGaps; ++index) {
    const Object& object = objects_[index];
    const size_t before = gaps.size();
    for (const auto& [library, version] : object.file->required_versions()) {
      const Object* provider = find(library);
      const auto defined = provider == nullptr ? std::vector<std::string_view>() : provider->file->defined_versions();
      if (defined.empty() || base::includes(defined, version)) continue;
      gaps.push_back({object.name, std::string(version), provider->path});
      break;
    }
    if (!is_complete || gaps.size() > before) continue;
    for (const std::string_view symbol : object.file->required_symbols()) {
      const auto has_it = [&](const Object& other) { return other.file->exported_address(symbol).has_value(); };
      if (!is_of_interest(symbol) || std::ranges::any_of(objects_, has_it)) continue;
      gaps.push_back({object.name, std::string(symbol)});
      break;
    }
  }
  return gaps;
}

}  // namespace gpuwhy::collect
