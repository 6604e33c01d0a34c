// Passes tensors between Python and DLPack without copying them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <vector>

#include "failure.h"
#include "ks/c.h"
#include "lender.h"

namespace ksc::python {

namespace nb = nanobind;

// A Python tensor as DLPack describes it. It lasts as long as that tensor does, and needs no GIL.
struct Borrowed {
  DLTensor tensor{};
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;
  nb::ndarray<nb::ro> array;
  std::vector<std::unique_ptr<Borrowed>> rows;
  std::vector<const DLTensor*> row_pointers;
};

// Shares the ownership of a result, and points to it or to one of its rows.
using Shared = std::shared_ptr<const DLTensor>;

// A ragged tensor is a pair of its outer sizes and a flat tuple of its rows.
class Exchange {
 public:
  // Gives NumPy's arrays.
  Exchange() = default;
  // Gives PyTorch's tensors. `api` is their `__dlpack_c_exchange_api__`, which is much quicker, if they have one.
  explicit Exchange(nb::handle api);

  std::unique_ptr<Borrowed> borrow(nb::handle value) const;
  // With `sizes`, a dense tensor takes those instead of its own. With a lender, it is only described.
  nb::object adopt(const Shared& tensor, const std::vector<std::int64_t>* sizes, const Lender* lender) const;

 private:
  struct Api;

  bool is_torch_ = false;
  const Api* api_ = nullptr;
};

}  // namespace ksc::python
