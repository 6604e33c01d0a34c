#include "exchange.h"

namespace ksc::python {
namespace {

// The layouts of DLPack 1.3, which are newer than some systems' dlpack.h.
struct Version {
  std::uint32_t major = 1;
  std::uint32_t minor = 3;
};

struct VersionedTensor {
  Version version;
  void* owner;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  DLTensor tensor;
};

// A result, for as long as Python has it.
struct Adopted {
  Shared source;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;
  VersionedTensor versioned{};
};

std::unique_ptr<Adopted> describe(const Shared& source, const std::vector<std::int64_t>* sizes) {
  auto adopted = std::make_unique<Adopted>();
  adopted->source = source;
  adopted->sizes = sizes != nullptr ? *sizes : std::vector(source->shape, source->shape + source->ndim);
  adopted->strides.assign(adopted->sizes.size(), 1);
  for (std::size_t axis = adopted->sizes.size(); axis-- > 1;)
    adopted->strides[axis - 1] = adopted->strides[axis] * std::max<std::int64_t>(adopted->sizes[axis], 1);
  const DLTensor tensor{source->data,
                        source->device,
                        static_cast<int>(adopted->sizes.size()),
                        source->dtype,
                        adopted->sizes.data(),
                        adopted->strides.data(),
                        0};
  adopted->versioned = {
      {}, adopted.get(), [](VersionedTensor* self) { delete static_cast<Adopted*>(self->owner); }, 0, tensor};
  return adopted;
}

template <class Framework>
nb::object through_nanobind(std::unique_ptr<Adopted> adopted) {
  const DLTensor tensor = adopted->versioned.tensor;
  const std::vector<std::size_t> sizes(adopted->sizes.begin(), adopted->sizes.end());
  const nb::capsule owner(adopted.release(), [](void* self) noexcept { delete static_cast<Adopted*>(self); });
  return nb::ndarray<Framework>(tensor.data, sizes.size(), sizes.data(), owner, tensor.strides,
                                {tensor.dtype.code, tensor.dtype.bits, 1}, tensor.device.device_type,
                                tensor.device.device_id)
      .cast(nb::rv_policy::reference);
}

}  // namespace

struct Exchange::Api {
  Version version;
  const Api* older;
  void* allocate;
  void* managed_from_python;
  int (*managed_to_python)(VersionedTensor* tensor, void** object);
  int (*view_of_python)(void* object, DLTensor* tensor);
};

Exchange::Exchange(nb::handle api) : is_torch_(true) {
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(api.ptr(), kName) == 0) return;
  api_ = static_cast<const Api*>(PyCapsule_GetPointer(api.ptr(), kName));
  while (api_ != nullptr && api_->version.major != Version().major) api_ = api_->older;
  if (api_ != nullptr && api_->view_of_python == nullptr) api_ = nullptr;
}

std::unique_ptr<Borrowed> Exchange::borrow(nb::handle value) const {
  auto borrowed = std::make_unique<Borrowed>();
  DLTensor& tensor = borrowed->tensor;
  if (nb::isinstance<nb::tuple>(value)) {
    for (const nb::handle size : value[0]) borrowed->sizes.push_back(nb::cast<std::int64_t>(size));
    for (const nb::handle row : value[1])
      borrowed->row_pointers.push_back(&borrowed->rows.emplace_back(borrow(row))->tensor);
    tensor = {borrowed->row_pointers.data(),
              {kDLCPU, 0},
              static_cast<int>(borrowed->sizes.size()),
              {KS_DL_ROWS, 64, 1},
              borrowed->sizes.data(),
              nullptr,
              0};
    return borrowed;
  }

  if (api_ != nullptr) {
    if (api_->view_of_python(value.ptr(), &tensor) != 0) throw nb::python_error();
  } else {
    auto& array = borrowed->array;
    if (!nb::try_cast(value, array, false)) throw Refusal("an argument does not lend its memory through DLPack");
    tensor = {const_cast<void*>(array.data()),
              {static_cast<DLDeviceType>(array.device_type()), array.device_id()},
              static_cast<int>(array.ndim()),
              {array.dtype().code, array.dtype().bits, array.dtype().lanes},
              const_cast<std::int64_t*>(array.shape_ptr()),
              const_cast<std::int64_t*>(array.stride_ptr()),
              0};
  }
  // The originals may change once the GIL is released.
  borrowed->sizes.assign(tensor.shape, tensor.shape + tensor.ndim);
  tensor.shape = borrowed->sizes.data();
  if (tensor.strides != nullptr) {
    borrowed->strides.assign(tensor.strides, tensor.strides + tensor.ndim);
    tensor.strides = borrowed->strides.data();
  }
  return borrowed;
}

nb::object Exchange::adopt(const Shared& tensor, const std::vector<std::int64_t>* sizes, const Lender* lender) const {
  if (tensor->dtype.code == KS_DL_ROWS) {
    nb::list shape;
    std::int64_t count = 1;
    for (int axis = 0; axis < tensor->ndim; count *= tensor->shape[axis++]) shape.append(tensor->shape[axis]);
    nb::list rows;
    for (std::int64_t k = 0; k < count; ++k)
      rows.append(adopt({tensor, static_cast<DLTensor**>(tensor->data)[k]}, nullptr, lender));
    return nb::make_tuple(nb::tuple(shape), nb::tuple(rows));
  }

  std::unique_ptr<Adopted> adopted = describe(tensor, sizes);
  if (lender != nullptr) return lender->describe(*tensor, adopted->sizes);
  if (!is_torch_) return through_nanobind<nb::numpy>(std::move(adopted));
  if (api_ == nullptr) return through_nanobind<nb::pytorch>(std::move(adopted));
  void* object = nullptr;
  if (api_->managed_to_python(&adopted.release()->versioned, &object) != 0) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(object));
}

}  // namespace ksc::python
