// Simulated streams. Their work waits until the host asks for it, so that code which forgets to wait sees stale data.
#pragma once

#include <pthread.h>

#include "ks/cuda/sim/memory.h"

namespace ks::cuda::sim {

// There is one device, and it serves one host thread at a time.
class Lock {
 public:
  Lock() { pthread_mutex_lock(&mutex_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex_); }

 private:
  static inline pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

struct Task {
  virtual ~Task() = default;
  virtual void run() = 0;

  Task* next = nullptr;
};

struct Tasks {
  Task* first = nullptr;
  Task* last = nullptr;
  int length = 0;

  void append(Task* task) {
    (first == nullptr ? first : last->next) = task;
    last = task;
    ++length;
  }
  void run() const {
    for (Task* task = first; task != nullptr; task = task->next) task->run();
  }
  void clear() {
    while (Task* task = first) {
      first = task->next;
      delete task;
    }
    length = 0;
  }
};

struct Graph;

struct Stream {
  bool is_apart = false;  // If not, it is ordered with the default stream, and here shares its tasks.
  Tasks queued{};
  Graph* graph = nullptr;  // That it is capturing.

  static Stream& of(Stream* handle) {
    static constinit Stream by_default;
    return handle != nullptr && handle->is_apart ? *handle : by_default;
  }

  void run_all() {
    if (queued.first == nullptr) return;
    memory.set_open(true);
    queued.run();
    queued.clear();
    memory.set_open(false);
  }

  void append(Task* task) {
    // Freeing is a task too, so a queue without limit would hold on to all memory.
    constexpr int kLongest = 256;
    queued.append(task);
    if (queued.length == kLongest) run_all();
  }
};

struct Event {
  Stream* stream = nullptr;
  double seconds = 0;
};

template <class Work>
Task* task_of(const Work& work) {
  struct Wrapped final : Task {
    explicit Wrapped(const Work& given) : held(given) {}
    void run() override { held(); }
    Work held;
  };
  return new Wrapped(work);
}

inline void finish(Stream* handle) {
  const Lock lock;
  Stream::of(handle).run_all();
}

}  // namespace ks::cuda::sim
