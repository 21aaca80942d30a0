// This function cuts a Dockerfile into instructions, minding continuations, comments and here-documents.
#pragma once

#include "core/plans/syntax/source_file.h"

namespace gpuwhy::plans {

struct Instruction {
  std::string keyword;  // in lower case
  std::string text;     // with a backslash and a line end wherever it goes on, so that lines can be counted
  size_t line = 0;
  std::string document;  // the first here-document
  size_t document_line = 0;
};

std::vector<Instruction> split_instructions(const SourceFile& file);

}  // namespace gpuwhy::plans
