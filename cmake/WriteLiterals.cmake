# The build runs this for embed_texts. It writes SOURCE, in which FUNCTION gives each of FILES by its path under BASE.
set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name "${BASE}" "${path}")
  file(READ "${path}" text)
  string(APPEND entries "      {\"${name}\"sv, R\"end_of_file(${text})end_of_file\"sv},\n")
endforeach()
file(WRITE "${SOURCE}" "#include \"core/base/embedded.h\"

std::span<const gpuwhy::Embedded> gpuwhy::${FUNCTION}() {
  using namespace std::string_view_literals;
  static constexpr Embedded files[] = {
${entries}  };
  return files;
}
")
