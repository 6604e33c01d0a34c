#include "threads.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <exception>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string_view>
#include <utility>

#include "interrupts.h"

namespace ksc::python {
namespace {

// GCC's entry points, which LLVM's and Intel's runtimes have too.
struct OpenMp {
  void (*parallel)(void (*run)(void*), void* data, unsigned threads, unsigned flags);
  int (*thread_number)();
  int (*thread_count)();
};

std::atomic<const OpenMp*> current_runtime = nullptr;
// Threads do not survive a fork, and GCC's runtime would wait for them for ever.
bool is_forked = false;

template <class Function>
bool find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

// Linux marks a process from its fork until its exec.
bool is_a_fork() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  unsigned flags = 0;
  fields >> skipped >> skipped >> skipped >> skipped >> skipped >> skipped >> flags;
  return (flags & kForkedWithoutExec) != 0;
}

bool has_loaded_openmp() {
  const auto is_openmp = [](dl_phdr_info* library, std::size_t, void*) {
    return std::string_view(library->dlpi_name).find("libgomp") != std::string_view::npos ? 1 : 0;
  };
  return dl_iterate_phdr(is_openmp, nullptr) != 0;
}

struct Region {
  const OpenMp* runtime;
  std::int64_t chunks;
  bool is_uneven;
  void (*run)(const void*, std::int64_t);
  const void* body;

  bool is_watched = is_interruptible;
  std::atomic<std::int64_t> next_chunk = 0;
  std::mutex failure_lock{};
  std::exception_ptr failure{};
  std::int64_t failed_chunk = chunks;

  void take_share() {
    if (is_uneven) {
      for (std::int64_t chunk = 0; (chunk = next_chunk++) < chunks;) attempt(chunk);
      return;
    }
    const std::int64_t thread = runtime->thread_number();
    const std::int64_t threads = runtime->thread_count();
    for (std::int64_t chunk = chunks * thread / threads; chunk < chunks * (thread + 1) / threads; ++chunk)
      attempt(chunk);
  }

  void attempt(std::int64_t chunk) {
    const bool outer = std::exchange(is_interruptible, is_watched);
    try {
      run(body, chunk);
    } catch (...) {
      const std::lock_guard guard(failure_lock);
      if (chunk < failed_chunk) {
        failed_chunk = chunk;
        failure = std::current_exception();
      }
    }
    is_interruptible = outer;
  }
};

}  // namespace

bool use_openmp_of(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  OpenMp runtime{};
  if (handle == nullptr || !find(handle, "GOMP_parallel", runtime.parallel) ||
      !find(handle, "omp_get_thread_num", runtime.thread_number) ||
      !find(handle, "omp_get_num_threads", runtime.thread_count))
    return false;
  // The one that it replaces is kept, since another thread may be using it.
  current_runtime = new OpenMp(runtime);
  return true;
}

void watch_for_forks() {
  is_forked = has_loaded_openmp() && is_a_fork();
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

void run_chunks(std::int64_t chunks, bool is_uneven, void (*run)(const void*, std::int64_t), const void* body) {
  Region region{current_runtime, chunks, is_uneven, run, body};
  if (region.runtime == nullptr || is_forked) {
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk) run(body, chunk);
    return;
  }
  region.runtime->parallel([](void* self) { static_cast<Region*>(self)->take_share(); }, &region, 0, 0);
  if (region.failure) std::rethrow_exception(region.failure);
}

}  // namespace ksc::python
