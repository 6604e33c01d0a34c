// How DLPack's tensors enter and leave the C++ interface, and how exceptions become statuses.
#pragma once

#include <cstdio>
#include <exception>
#include <string_view>

#include "ks/c.h"
#include "ks/detail/scalar.h"
#include "ks/ks.h"

#define KS_C_EXPORT extern "C" [[gnu::visibility("default")]]

namespace ks::detail::c {

struct InvalidArgument : Error {
  using Error::Error;
};

template <class... Details>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const char* format, const char* name, Details... details) {
  char message[512];
  std::snprintf(message, sizeof message, format, name, details...);
  throw InvalidArgument(message);
}

inline thread_local char last_error[sizeof(Error)];

[[gnu::cold]] inline ks_status record_failure() noexcept {
  const auto record = [](ks_status status, const char* message) {
    std::snprintf(last_error, sizeof last_error, "%s", message);
    return status;
  };
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return record(KS_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return record(KS_RUNTIME_ERROR, error.what());
  } catch (...) {
    return record(KS_RUNTIME_ERROR, "an external function threw an exception");
  }
}

template <class T>
inline constexpr DLDataType kDtype = {std::is_same_v<T, bool>       ? std::uint8_t{KS_DL_BOOL}
                                      : std::is_floating_point_v<T> ? std::uint8_t{kDLFloat}
                                      : std::is_pointer_v<T>        ? std::uint8_t{KS_DL_ROWS}
                                                                    : std::uint8_t{kDLInt},
                                      8 * sizeof(T), 1};
template <>
inline constexpr DLDataType kDtype<Float16> = {kDLFloat, 16, 1};
template <>
inline constexpr DLDataType kDtype<BFloat16> = {kDLBfloat, 16, 1};

inline const char* kind_of(DLDataType dtype) {
  constexpr const char* kKinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return dtype.code <= KS_DL_BOOL && dtype.lanes == 1 ? kKinds[dtype.code] : "other";
}

// Fills in the sizes and strides, and gives the first element. Of a tensor with no `dtype`, only the sizes count.
inline void* inspect(const DLTensor* tensor, const char* name, DLDevice device, const DLDataType* dtype, int rank,
                     Int* sizes, Int* strides) {
  if (tensor == nullptr) refuse("`%s` is null", name);
  if (tensor->ndim != rank) refuse("`%s` has rank %d, but must have rank %d", name, tensor->ndim, rank);
  if (tensor->shape == nullptr) refuse("`%s` has no shape", name);
  Int count = 1;
  for (int axis = rank; axis-- > 0;) {
    sizes[axis] = tensor->shape[axis];
    strides[axis] = tensor->strides == nullptr ? count : tensor->strides[axis];
    if (sizes[axis] < 0 || __builtin_mul_overflow(count, sizes[axis], &count))
      refuse("`%s` cannot have size %lld", name, static_cast<long long>(sizes[axis]));
  }
  if (dtype == nullptr) return nullptr;

  const DLDataType found = tensor->dtype;
  if (found.code != dtype->code || found.bits != dtype->bits || found.lanes != 1)
    refuse("`%s` has dtype %s%d, but must have %s%d", name, kind_of(found), found.bits, kind_of(*dtype), dtype->bits);
  const DLDevice place = tensor->device;
  if (device.device_type == kDLCPU && place.device_type != kDLCPU && place.device_type != kDLCUDAHost)
    refuse("`%s` is on a device of type %d, but must be on the CPU", name, static_cast<int>(place.device_type));
  const bool is_on_device = place.device_type == kDLCUDA && place.device_id == device.device_id;
  if (device.device_type == kDLCUDA && !is_on_device && place.device_type != kDLCUDAManaged)
    refuse("`%s` must be on the current CUDA device, %d", name, device.device_id);
  if (count == 0) return nullptr;
  if (tensor->data == nullptr) refuse("`%s` has no data", name);
  char* first = static_cast<char*>(tensor->data) + tensor->byte_offset;
  if (reinterpret_cast<std::uintptr_t>(first) % (found.bits / 8U) != 0) refuse("`%s` is not aligned", name);
  return first;
}

// Which device of a space is in use. A GPU's is in ks/cuda/detail/dlpack.h.
template <class Space>
struct CurrentDevice {
  static DLDevice get() { return {kDLCPU, 0}; }
  // Runs `work` with that one in use.
  static void with(DLDevice, const auto& work) { work(); }
};

template <class Space, class T, int Rank>
View<T, Rank, Space> view(const DLTensor* tensor, const char* name) {
  typename View<T, Rank>::Extents sizes;
  typename View<T, Rank>::Extents strides;
  const DLDataType* dtype = kStoredBytes<T> == 0 ? nullptr : &kDtype<std::remove_const_t<T>>;
  void* first = inspect(tensor, name, CurrentDevice<Space>::get(), dtype, Rank, sizes.data(), strides.data());
  return {static_cast<T*>(first), sizes, strides};
}

inline bool holds_rows(const DLTensor* tensor) { return tensor != nullptr && tensor->dtype.code == KS_DL_ROWS; }

template <class Boxed>
Dense<Boxed> all_axes(const DLTensor* tensor, const char* name) {
  return contiguous(view<typename Boxed::Space, const typename Flat<Boxed>::Scalar, Flat<Boxed>::kAxes>(tensor, name));
}

template <class Boxed>
Boxed boxed_rows(const DLTensor* tensor, const char* name) {
  if constexpr (Flat<Boxed>::kLevels > 1) {
    if (holds_rows(tensor)) {
      const auto rows = view<HostSpace, const DLTensor* const, Boxed::kRank>(tensor, name);
      return generate<Boxed>(span_of(rows).size, kInCpp, [&](Int k) {
        return boxed_rows<typename Boxed::Element>(rows[static_cast<std::size_t>(k)], name);
      });
    }
  }
  return rebox<Boxed>(all_axes<Boxed>(tensor, name), kInCpp);
}

// It may borrow the elements.
template <class Boxed>
Nested<Boxed> nested(const DLTensor* tensor, const char* name) {
  if (!holds_rows(tensor)) return Nested<Boxed>(all_axes<Boxed>(tensor, name));
  return Nested<Boxed>::of(boxed_rows<Boxed>(tensor, name), kInCpp);
}

template <class Space, class T, int... Ranks>
BasicRagged<Space, T, Ranks...> ragged(const DLTensor* tensor, const char* name) {
  return Access::ragged<BasicRagged<Space, T, Ranks...>>(nested<Boxes<Space, T, Ranks...>>(tensor, name));
}

inline std::string_view text(const char* string, const char* name) {
  if (string == nullptr) refuse("`%s` is null", name);
  return string;
}

// A tensor for the caller, which is freed unless it is released.
class Owned {
 public:
  template <AnyArray Elements>
  explicit Owned(const Elements& array) : managed_(&(new Holder<Owner<Elements>>(array))->managed) {}
  Owned(Owned&& other) noexcept : managed_(other.release()) {}
  ~Owned() { dispose(managed_); }

  DLManagedTensor* release() {
    DLManagedTensor* managed = managed_;
    managed_ = nullptr;
    return managed;
  }

 private:
  static void dispose(DLManagedTensor* managed) {
    if (managed != nullptr) managed->deleter(managed);
  }

  template <class Elements>
  struct Holder {
    using T = typename Elements::Element;
    using Device = CurrentDevice<typename Elements::Space>;

    explicit Holder(Elements elements) : array(take(elements)) {
      for (int axis = 0; axis < Elements::kRank; ++axis) strides[axis] = array.count(axis + 1);
    }
    Holder(const Holder&) = delete;
    ~Holder() {
      // A DLManagedTensor starts with its DLTensor.
      if constexpr (std::is_pointer_v<T>) {
        for (Int k = 0; k < array.count(); ++k)
          dispose(reinterpret_cast<DLManagedTensor*>(const_cast<DLTensor*>(array.at(k))));
      }
      Device::with(managed.dl_tensor.device, [&] { array = Elements(); });
    }
    static void destroy(DLManagedTensor* managed) { delete static_cast<Holder*>(managed->manager_ctx); }

    Elements array;
    Int strides[Elements::kRank];
    DLManagedTensor managed{
        {address_of(array), Device::get(), Elements::kRank, kDtype<T>, array.size, strides, 0}, this, destroy};
  };

  DLManagedTensor* managed_;
};

template <class T, int Rank, class Space>
Owned to_c(Tensor<T, Rank, Space>& tensor) {
  return Owned(Access::array(take(tensor)));
}

// Rows that are alike become one tensor.
template <class Rows>
Owned rows_to_c(const Rows& rows) {
  if constexpr (Flat<Rows>::kLevels > 1) {
    if (!is_rectangular(rows)) {
      const auto pointers = allocate<const DLTensor*>(rows.size, kInCpp);
      clear(pointers);
      Owned whole(pointers);
      for (Int k = 0; k < rows.count(); ++k) pointers.data[k] = &rows_to_c(rows.at(k)).release()->dl_tensor;
      return whole;
    }
  }
  return Owned(as_dense(rows, kInCpp));
}

// The caller may write to the elements, so they are shared with no other result.
template <class Boxed>
Owned to_c(const Nested<Boxed>& shared) {
  const auto rows = shared.map([](const auto& array) { return unshared(array, Boxed::Space::kName); });
  return rows.is_dense() ? Owned(rows.dense()) : rows_to_c(rows.packed());
}

template <class Space, class T, int... Ranks>
Owned to_c(BasicRagged<Space, T, Ranks...>& ragged) {
  return to_c(Access::rows(ragged));
}

// No operation cuts a String, so each ends where a literal or an argument does.
inline const char* c_string(std::string_view string) {
  if (string.find('\0') != std::string_view::npos)
    throw Error("a String in the result holds the character 0, which C and Python cannot be given");
  return string.empty() ? "" : string.data();
}

// These cannot fail, so a call delivers all of its results or none. A null place is one that the caller does not want.
inline void deliver(DLManagedTensor** place, Owned& tensor) noexcept {
  if (place != nullptr) *place = tensor.release();
}

template <class Scalar>
void deliver(Scalar* place, Scalar value) noexcept {
  if (place != nullptr) *place = value;
}

}  // namespace ks::detail::c
