// A hash table that never gives memory back until it ends. Its nodes then lie side by side and leave no holes in the
// heap, without which a large function's passes would mostly wait for memory.
#pragma once

#include <memory_resource>
#include <unordered_map>

namespace ksc {

template <class Key, class T, class Hash = std::hash<Key>>
class GrowingMap : std::pmr::monotonic_buffer_resource, public std::pmr::unordered_map<Key, T, Hash> {
 public:
  GrowingMap() : std::pmr::unordered_map<Key, T, Hash>(static_cast<std::pmr::memory_resource*>(this)) {}
};

}  // namespace ksc
