#pragma once

#include <cstddef>

// While one exists, `new` throws once it has given out this much in all, as it does under a cap on memory.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t bytes);
  ~MemoryBudget();
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
};
