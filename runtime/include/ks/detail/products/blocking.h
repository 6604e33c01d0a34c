// How a matrix product is cut to fit the registers and the caches.
#pragma once

#include "ks/detail/lanes.h"

namespace ks::detail {
inline namespace KS_TARGET {

// A block of the result takes three quarters of the registers.
inline constexpr int kBlockRows = 6;
#if defined(KS_AVX512) || defined(__aarch64__)
inline constexpr int kBlockRegisters = 4;
#else
inline constexpr int kBlockRegisters = 2;
#endif

template <class T>
inline constexpr Int kPanelWidth = kBlockRegisters * kLanes<T>;

#ifdef KS_AVX512
// These processors have twice the second-level cache. Their panels are four times as wide, so the fetching of the next
// one is spread through each block, where it would otherwise stall the start.
inline constexpr Int kSlabBytes = 576 << 10;
inline constexpr Int kMostTerms = 384;
inline constexpr Int kTermsPerFetch = 64;
inline constexpr bool kPacksContiguousRows = false;
#else
inline constexpr Int kSlabBytes = 288 << 10;
inline constexpr Int kMostTerms = 256;
inline constexpr Int kTermsPerFetch = kMostTerms;
inline constexpr bool kPacksContiguousRows = true;
#endif

}  // namespace KS_TARGET
}  // namespace ks::detail
