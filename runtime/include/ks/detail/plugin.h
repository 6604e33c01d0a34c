// A plugin's side of plugin_abi.h.
#pragma once

#include "ks/detail/boundary.h"
#include "ks/detail/plugin_abi.h"
#include "ks/detail/timing.h"

namespace ks::detail {

template <class T>
concept Text = requires(T text) { text.substr(0); };

// Consumes it from the front. Tensors are copied, so that they are aligned as an application's would be.
template <class T>
[[gnu::noinline]] T read_from(Argument& rest) {
  T value{};
  if constexpr (AnyArray<T>) {
    using Element = typename T::Element;
    Int sizes[sizeof value.size / sizeof(Int)];
    for (Int& size : sizes) size = *rest.sizes++;
    value = allocate<Element>(sizes, "an argument");
    if constexpr (AnyArray<Element> || Text<Element>) {
      for (Int k = 0; k < value.count(); ++k) value.data[k] = read_from<Element>(rest);
    } else {
      const auto bytes = static_cast<std::size_t>(value.count()) * kStoredBytes<Element>;
      if (bytes > 0) __builtin_memcpy(static_cast<void*>(value.data), rest.scalars, bytes);
      rest.scalars += bytes;
    }
  } else if constexpr (Text<T>) {
    const auto length = static_cast<std::size_t>(read_from<Int>(rest));
    value = T(rest.scalars, length);
    rest.scalars += length;
  } else {
    __builtin_memcpy(static_cast<void*>(&value), rest.scalars, kStoredBytes<T>);
    rest.scalars += kStoredBytes<T>;
  }
  return value;
}

template <class T>
T read_dense(Argument leaf) {
  return read_from<T>(leaf);
}

template <class Boxed>
Nested<Boxed> read_nested(Argument leaf) {
  return leaf.is_dense ? Nested<Boxed>(read_from<Dense<Boxed>>(leaf))
                       : Nested<Boxed>(pack<Boxed>(read_from<Boxed>(leaf), "an argument"));
}

class Writer {
 public:
  Writer(void* sink, Send* send) : sink_(sink), send_(send) {}

  template <class T>
  void write(const T& leaf) const {
    send_(sink_, Flat<T>::kLevels > 1 ? Piece::kRaggedLeaf : Piece::kDenseLeaf, nullptr, 0);
    write_contents(leaf);
  }
  template <class Boxed>
  void write(const Nested<Boxed>& leaf) const {
    leaf.is_dense() ? write(leaf.dense()) : write(leaf.packed());
  }
  void write_error(const char* message) const { send_(sink_, Piece::kError, message, __builtin_strlen(message)); }

 private:
  template <class T>
  [[gnu::noinline]] void write_contents(const T& value) const {
    if constexpr (Text<T>) {
      write_contents(static_cast<Int>(value.size()));
      send_(sink_, Piece::kScalars, value.data(), value.size());
    } else if constexpr (AnyArray<T>) {
      using Element = typename T::Element;
      send_(sink_, Piece::kSizes, value.size, sizeof value.size);
      if constexpr (AnyArray<Element> || Text<Element>) {
        for (Int k = 0; k < value.count(); ++k) write_contents(value.at(k));
      } else {
        send_(sink_, Piece::kScalars, value.data, static_cast<std::size_t>(value.count()) * kStoredBytes<Element>);
      }
    } else {
      send_(sink_, Piece::kScalars, &value, kStoredBytes<T>);
    }
  }

  void* sink_;
  Send* send_;
};

// `call` reads its arguments, and passes what calls the function with them to `run`. That in turn takes a Writer for
// the result, or null.
template <class Call>
int serve(double* best, double budget, Writer writer, const Call& call) {
  int status = 0;
  try {
    call([&](const auto& once) {
#ifdef KS_COUNT_OPERATIONS
      counters = {};
#endif
      if (best == nullptr) once(&writer);
      if (best != nullptr) *best = best_seconds(budget, [&] { once(nullptr); });
#if defined(KS_COUNT_OPERATIONS) && !defined(KS_CUDA_SIM)
      std::fprintf(stderr, "operations: %lld\nallocated bytes: %lld\npeak bytes: %lld\n", counters.operations,
                   counters.bytes, counters.peak_bytes);
#endif
    });
  } catch (const std::exception& error) {
    writer.write_error(error.what());
    status = 1;
  }
  std::fflush(stdout);
  return status;
}

}  // namespace ks::detail
