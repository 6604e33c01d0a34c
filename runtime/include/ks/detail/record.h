// What a forward pass leaves for its reverse pass. Its fields are a struct that the generated code defines.
#pragma once

#include <type_traits>

#include "ks/detail/array.h"

namespace ks::detail {

class Record {
 public:
  Record() = default;
  Record(const Record& other) : block_(retain(other.block_)) {}
  Record(Record&& other) noexcept : block_(other.block_) { other.block_ = nullptr; }
  Record& operator=(Record other) noexcept {
    Block* old = block_;
    block_ = other.block_;
    other.block_ = old;
    return *this;
  }
  ~Record() { release(block_); }

  // Half the calls of a recursion that branches are base cases, which leave only zeros. Those take no memory.
  template <class Fields, class... Parts>
  static Record pack(const char* where, Parts... parts) {
    if constexpr ((kMayBeBlank<Parts> && ...)) {
      if ((is_blank(parts) && ...)) return {};
    }
    return holding<Fields>(where, take(parts)...);
  }

  // Tangents can be added, field by field, to others of their kind.
  template <class Fields, class... Parts>
  static Record pack_tangents(const char* where, Parts... parts) {
    return holding_tangents(Fields{take(parts)...}, where);
  }

  template <class Fields>
  const Fields& fields() const {
    return block_ != nullptr ? contents<Fields>(block_) : *reinterpret_cast<const Fields*>(kBlank<Fields>);
  }

  // One that can be added to another by that function.
  template <class Fields>
  static Record summable(Fields fields, Record (*sum)(const Record&, const Record&), const char* where) {
    Record record = holding<Fields>(where, take(fields));
    // A record has no elements to count, so its block has room for the function.
    record.block_->count = reinterpret_cast<std::size_t>(sum);
    return record;
  }

  friend bool is_empty(const Record& record) { return record.block_ == nullptr; }
  friend Record operator+(const Record& a, const Record& b) {
    if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
    return reinterpret_cast<Sum>(a.block_->count)(a, b);  // NOLINT(performance-no-int-to-ptr): it was that pointer.
  }
  Record& operator+=(const Record& other) { return *this = *this + other; }

 private:
  using Sum = Record (*)(const Record&, const Record&);

  // All zeros, which is what a default record and any number 0 are.
  template <class Fields>
  alignas(Fields) static constexpr unsigned char kBlank[sizeof(Fields)] = {};

  template <class Part>
  static constexpr bool kMayBeBlank = std::is_arithmetic_v<Part> || std::is_same_v<Part, Record>;

  static bool is_blank(const Record& part) { return is_empty(part); }
  template <class Number>
  static bool is_blank(Number part) {
    constexpr Number kZero{};
    return __builtin_memcmp(&part, &kZero, sizeof part) == 0;
  }

  template <class Fields>
  static Fields& contents(Block* block) {
    return *reinterpret_cast<Fields*>(block + 1);
  }

  template <class Fields, class... Parts>
  static Record holding(const char* where, Parts&&... parts) {
    Record record;
    record.block_ = Memory::local().new_block(sizeof(Block) + sizeof(Fields), where);
    new (record.block_ + 1) Fields{take(parts)...};
    if constexpr (!__is_trivially_copyable(Fields))
      record.block_->destroy = [](Block* block) { contents<Fields>(block).~Fields(); };
    return record;
  }

  template <class Fields>
  static Record holding_tangents(Fields fields, const char* where) {
    const Sum sum = [](const Record& a, const Record& b) {
      return holding_tangents(a.fields<Fields>().plus(b.fields<Fields>()), "a derivative");
    };
    return summable(take(fields), sum, where);
  }

  Block* block_ = nullptr;
};

template <class T, int Rank>
Array<T, Rank> operator+(const Array<T, Rank>& a, const Array<T, Rank>& b) {
  Array<T, Rank> sum = allocate<T, Rank>(a.size, "a derivative");
  for (Int k = 0; k < a.count(); ++k) sum.data[k] = a.data[k] + b.data[k];
  return sum;
}

}  // namespace ks::detail
