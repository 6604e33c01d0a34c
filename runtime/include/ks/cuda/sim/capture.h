// Simulated graphs, and the rules of stream capture. Every capture is taken to be in the global mode, the strictest.
#pragma once

#include <vector>

#include "ks/cuda/sim/streams.h"

namespace ks::cuda::sim {

struct Graph {
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    tasks.clear();
    for (const void* allocation : freed) memory.release(allocation);
  }

  Tasks tasks;
  // Its allocations keep their addresses from one launch to the next.
  std::vector<const void*> live;
  std::vector<const void*> freed;
  bool is_invalid = false;
  bool has_run = false;
  int owners = 1;
};

// The streams that are capturing.
class Captures {
 public:
  static inline thread_local bool is_relaxed = false;

  static void begin(Stream& stream) {
    stream.graph = new Graph;
    all().push_back(&stream);
  }
  static Graph* end(Stream& stream) {
    std::erase(all(), &stream);
    Graph* const graph = stream.graph;
    stream.graph = nullptr;
    return graph;
  }

  // Each of these spoils the captures that forbid something, and gives whether there are any.
  static bool forbid_unsafe_calls() {
    return spoil([](const Stream&) { return !is_relaxed; });
  }
  static bool forbid_work_on(const Stream* handle) {
    return spoil([&](const Stream& stream) { return handle == nullptr && !stream.is_apart; });
  }
  static bool forbid_waiting_for(const Stream* handle) {
    return spoil([&](const Stream& stream) { return &stream == handle; }) || forbid_work_on(handle);
  }

 private:
  static std::vector<Stream*>& all() {
    static auto* const streams = new std::vector<Stream*>;
    return *streams;
  }

  template <class Test>
  static bool spoil(const Test& forbids) {
    const Lock lock;
    bool found = false;
    for (Stream* stream : all()) {
      if (forbids(*stream)) found = stream->graph->is_invalid = true;
    }
    return found;
  }
};

inline Graph* graph_of(const Stream* handle) { return handle == nullptr ? nullptr : handle->graph; }

// Gives false if a capture forbids it.
template <class Work>
bool enqueue(Stream* handle, const Work& work) {
  if (Captures::forbid_work_on(handle)) return false;
  const Lock lock;
  Graph* const graph = graph_of(handle);
  graph != nullptr ? graph->tasks.append(task_of(work)) : Stream::of(handle).append(task_of(work));
  return true;
}

}  // namespace ks::cuda::sim
