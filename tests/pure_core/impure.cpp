// Each function does something that the core must not, to show that the check notices.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace gpuwhy::impure {

const char* read_environment() { return std::getenv("HOME"); }
std::FILE* open_file() { return std::fopen("file", "r"); }
bool open_stream() { return std::ifstream("file").good(); }
std::chrono::steady_clock::time_point read_clock() { return std::chrono::steady_clock::now(); }
void start_thread() { std::thread(read_clock).join(); }
bool look_at_file() { return std::filesystem::exists("file"); }

}  // namespace gpuwhy::impure
