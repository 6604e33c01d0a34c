#include "worker.h"

#include <malloc.h>

#include <chrono>
#include <iostream>
#include <stdexcept>

ArrayFile::ArrayFile(const std::string& path) : file_(std::fopen(path.c_str(), "wb"), std::fclose) {
  if (!file_) throw std::runtime_error("cannot write " + path);
}

void ArrayFile::write(const char* type, std::span<const std::int64_t> sizes, std::span<const std::byte> elements) {
  constexpr char kStart[] = "\x93NUMPY\x01\x00\x76\x00";  // The last two bytes give the header's length.
  std::string header = std::string("{'descr': '") + type + "', 'fortran_order': False, 'shape': (";
  for (const std::int64_t size : sizes) header += std::to_string(size) + ",";
  header += ")}";
  header.resize(0x76, ' ');
  header.back() = '\n';
  header.insert(0, kStart, sizeof(kStart) - 1);
  std::fwrite(header.data(), 1, header.size(), file_.get());
  std::fwrite(elements.data(), 1, elements.size(), file_.get());
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get())) throw std::runtime_error("cannot write an array");
}

namespace {

// As `time_turn` in driver/race.py.
double time_turn(Workload& workload, double seconds) {
  using Clock = std::chrono::steady_clock;
  auto start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  workload.call();
  if (elapsed() >= seconds) return elapsed();
  int calls = 0;
  for (start = Clock::now(); calls == 0 || elapsed() < seconds; ++calls) workload.call();
  return elapsed() / calls;
}

}  // namespace

int main(int count, char** words) try {
  std::unique_ptr<Workload> workload;
  std::cout << "loaded" << std::endl;
  for (std::string line; std::getline(std::cin, line); std::cout << std::endl) {
    const std::string command = line.substr(0, line.find(' '));
    const std::string operand = line.substr(line.find(' ') + 1);
    if (!workload) workload = make_workload(Arguments(words + 1, words + count));
    if (command == "inputs") {
      ArrayFile file(operand);
      workload->write_inputs(file);
    } else if (command == "results") {
      ArrayFile file(operand);
      workload->write_results(file);
    } else if (command == "time") {
      std::cout << time_turn(*workload, std::stod(operand));
    } else if (command == "trim") {
      malloc_trim(0);
    } else {
      throw std::runtime_error("unknown command: " + line);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
