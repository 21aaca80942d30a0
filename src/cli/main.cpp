#include "cli/commands.h"

// libdw would load libdebuginfod, which a broken loader path could turn against us. The static build links this.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void* __wrap_dlopen(const char* /*file*/, int /*mode*/) { return nullptr; }

int main(int argc, char** argv) { return gpuwhy::cli::run_command_line(argc, argv); }
