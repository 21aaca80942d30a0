#include "host/os/elf_file.h"

#include <fcntl.h>
#include <gelf.h>

#include <climits>
#include <cstdint>
#include <cstring>

#include "host/os/processor.h"

namespace gpuwhy::os {
namespace {

struct Section {
  GElf_Shdr header{};
  Elf_Data* data = nullptr;
};

template <typename Wanted>
Section find_section(Elf* elf, Wanted wanted) {
  Section found;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    if (gelf_getshdr(section, &found.header) == nullptr || !wanted(found.header)) continue;
    found.data = elf_getdata(section, nullptr);
    break;
  }
  return found;
}

std::string_view string_at(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text == nullptr ? "" : text;
}

Section section_of_type(Elf* elf, GElf_Word type) {
  return find_section(elf, [type](const GElf_Shdr& header) { return header.sh_type == type; });
}

// Visits the records of a version table, each of which gives the distance to the next.
template <typename Record, typename Visit>
void walk(Elf_Data* data, size_t offset, Record* (*get)(Elf_Data*, int, Record*), GElf_Word Record::*next,
          Visit visit) {
  constexpr int kMostRecords = 1024;
  Record record;
  for (int count = 0; count < kMostRecords && offset < INT_MAX && offset % alignof(Record) == 0; ++count) {
    if (get(data, static_cast<int>(offset), &record) == nullptr) return;
    visit(record, offset);
    if (record.*next == 0) return;
    offset += record.*next;
  }
}

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  return hash;
}

}  // namespace

ElfFile::ElfFile(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  elf_version(EV_CURRENT);
  if (file_.is_open()) elf_ = elf_begin(file_.number(), ELF_C_READ_MMAP, nullptr);
  if (elf_ != nullptr && elf_kind(elf_) != ELF_K_ELF) elf_end(std::exchange(elf_, nullptr));
}

ElfFile::~ElfFile() { elf_end(elf_); }

bool ElfFile::is_native() const {
  GElf_Ehdr header;
  return gelf_getehdr(elf_, &header) != nullptr && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_machine == kElfMachine;
}

std::vector<std::string> ElfFile::dynamic_strings(long tag) const {
  const Section dynamic = section_of_type(elf_, SHT_DYNAMIC);
  std::vector<std::string> strings;
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(dynamic.data, i, &entry) != nullptr && entry.d_tag != DT_NULL; ++i) {
    if (entry.d_tag == tag) strings.emplace_back(string_at(elf_, dynamic.header.sh_link, entry.d_un.d_val));
  }
  return strings;
}

bool ElfFile::imports(std::string_view symbol) const {
  const Section symbols = section_of_type(elf_, SHT_DYNSYM);
  GElf_Sym entry;
  for (int i = 0; gelf_getsym(symbols.data, i, &entry) != nullptr; ++i) {
    if (entry.st_shndx == SHN_UNDEF && string_at(elf_, symbols.header.sh_link, entry.st_name) == symbol) return true;
  }
  return false;
}

std::vector<std::string_view> ElfFile::required_symbols() const {
  const Section symbols = section_of_type(elf_, SHT_DYNSYM);
  std::vector<std::string_view> names;
  GElf_Sym entry;
  for (int i = 0; gelf_getsym(symbols.data, i, &entry) != nullptr; ++i) {
    if (entry.st_shndx == SHN_UNDEF && GELF_ST_BIND(entry.st_info) == STB_GLOBAL)
      names.push_back(string_at(elf_, symbols.header.sh_link, entry.st_name));
  }
  return names;
}

std::optional<std::uint64_t> ElfFile::exported_address(std::string_view symbol) const {
  const Section table = section_of_type(elf_, SHT_GNU_HASH);
  const Section symbols = section_of_type(elf_, SHT_DYNSYM);
  GElf_Sym entry{};
  const auto is_at = [&](size_t index) {
    return gelf_getsym(symbols.data, static_cast<int>(index), &entry) != nullptr && entry.st_shndx != SHN_UNDEF &&
           string_at(elf_, symbols.header.sh_link, entry.st_name) == symbol;
  };
  if (symbols.data == nullptr) return std::nullopt;
  if (table.data == nullptr || table.data->d_buf == nullptr) {
    for (size_t index = 0; index < symbols.data->d_size / sizeof(GElf_Sym); ++index) {
      if (is_at(index)) return entry.st_value;
    }
    return std::nullopt;
  }
  const size_t size = table.data->d_size / sizeof(std::uint32_t);
  const auto word = [&](size_t index) -> size_t {
    std::uint32_t value = 1;  // ends a chain
    if (index < size)
      std::memcpy(&value, static_cast<const char*>(table.data->d_buf) + index * sizeof value, sizeof value);
    return value;
  };
  // Four words of header, the Bloom filter, the buckets, then one hash for each symbol from `first` on.
  const size_t bucket_count = word(0);
  const size_t first = word(1);
  const size_t buckets = 4 + 2 * word(2);
  const size_t hash = gnu_hash(symbol);
  for (size_t index = bucket_count == 0 ? 0 : word(buckets + hash % bucket_count); index != 0 && index >= first;
       ++index) {
    const size_t chained = word(buckets + bucket_count + index - first);
    if ((chained | 1) == (hash | 1) && is_at(index)) return entry.st_value;
    if ((chained & 1) != 0) break;
  }
  return std::nullopt;
}

std::vector<std::pair<std::string_view, std::string_view>> ElfFile::required_versions() const {
  const Section table = section_of_type(elf_, SHT_GNU_verneed);
  const auto text = [&](size_t offset) { return string_at(elf_, table.header.sh_link, offset); };
  std::vector<std::pair<std::string_view, std::string_view>> versions;
  walk(table.data, 0, gelf_getverneed, &GElf_Verneed::vn_next, [&](const GElf_Verneed& library, size_t offset) {
    walk(table.data, offset + library.vn_aux, gelf_getvernaux, &GElf_Vernaux::vna_next,
         [&](const GElf_Vernaux& version, size_t) {
           if ((version.vna_flags & VER_FLG_WEAK) == 0)
             versions.emplace_back(text(library.vn_file), text(version.vna_name));
         });
  });
  return versions;
}

std::vector<std::string_view> ElfFile::defined_versions() const {
  const Section table = section_of_type(elf_, SHT_GNU_verdef);
  std::vector<std::string_view> versions;
  walk(table.data, 0, gelf_getverdef, &GElf_Verdef::vd_next, [&](const GElf_Verdef& version, size_t offset) {
    walk(table.data, offset + version.vd_aux, gelf_getverdaux, &GElf_Verdaux::vda_next,
         [&](const GElf_Verdaux& name, size_t) {
           versions.push_back(string_at(elf_, table.header.sh_link, name.vda_name));
         });
  });
  return versions;
}

std::string_view ElfFile::section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return {};
  const Section found =
      find_section(elf_, [&](const GElf_Shdr& header) { return string_at(elf_, names, header.sh_name) == name; });
  if (found.data == nullptr || found.data->d_buf == nullptr) return {};
  return {static_cast<const char*>(found.data->d_buf), found.data->d_size};
}

}  // namespace gpuwhy::os
