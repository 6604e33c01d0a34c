// Copies between a strided view and contiguous memory.
#pragma once

#include "ks/cuda/detail/plan.h"

#ifndef KS_KERNELS_APART
#include "ks/cuda/detail/device/team.h"
#endif

namespace ks::cuda::detail::device {

struct StridedCopy {
  static constexpr int kMostAxes = 64;

  void* strided;
  void* contiguous;
  bool gathers;
  int element_bytes;
  int axes;
  Int size[kMostAxes];
  Int stride[kMostAxes];
};

KS_GLOBAL copy_strided_elements(Plan plan, StridedCopy job);

#ifndef KS_KERNELS_APART
template <class Word>
KS_DEVICE void copy_word(const StridedCopy& job, Int position, Int offset) {
  Word& far = static_cast<Word*>(job.strided)[offset];
  Word& near = static_cast<Word*>(job.contiguous)[position];
  job.gathers ? store(near, load(far)) : store(far, load(near));
}

KS_GLOBAL copy_strided_elements(const Plan plan, const StridedCopy job) {
  Team<false>(plan).for_grid([&](const Int position, Unpacked) KS_INLINE_LAMBDA {
    Int offset = 0;
    Int rest = position;
    KS_NO_UNROLL
    for (int axis = job.axes - 1; axis >= 0; rest /= job.size[axis--])
      offset += rest % job.size[axis] * job.stride[axis];
    if (job.element_bytes == 1) copy_word<unsigned char>(job, position, offset);
    if (job.element_bytes == 2) copy_word<std::uint16_t>(job, position, offset);
    if (job.element_bytes == 4) copy_word<std::uint32_t>(job, position, offset);
    if (job.element_bytes == 8) copy_word<std::uint64_t>(job, position, offset);
  });
}
#endif

}  // namespace ks::cuda::detail::device
