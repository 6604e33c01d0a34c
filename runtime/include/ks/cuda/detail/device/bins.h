// Adding to bins, and reading their sum.
#pragma once

#include "ks/cuda/detail/bins.h"
#include "ks/cuda/detail/device/access.h"

namespace ks::cuda::detail::device {

KS_DEVICE int bin_of(Bins::Word word) { return static_cast<int>(word & Bins::kNotFinite); }
KS_DEVICE Int sum_of(Bins::Word word) { return static_cast<Int>(word) >> Bins::kBinBits; }

KS_DEVICE void add_digit(Bins::Word& word, int bin, Int digit) {
  KS_SIMULATED(note_atomic(&word));
  for (Bins::Word expected = 0; bin >= bin_of(expected);) {
    const Int sum = digit + (bin == bin_of(expected) ? sum_of(expected) : 0);
    Bins::Word wanted = static_cast<Bins::Word>(sum) << Bins::kBinBits | static_cast<Bins::Word>(bin);
    if (sum_of(wanted) != sum) wanted = Bins::kNotFinite;  // It takes 2^30 terms.
    const Bins::Word found = atomicCAS(&word, expected, wanted);
    if (found == expected) return;
    expected = found;
  }
}

template <class Term>
KS_DEVICE void add_atomically(Bins& bins, Term number) {
  constexpr int kFractionBits = 52;
  const double term = number;
  if (term - term != 0) return add_digit(bins.words[term > 0 ? 0 : term < 0 ? 1 : 2], Bins::kNotFinite, 0);
  const auto bits = __builtin_bit_cast(Bins::Word, __builtin_fabs(term));
  const auto exponent = static_cast<int>(bits >> kFractionBits);
  const int lowest_place = exponent == 0 ? 0 : exponent - 1;
  Bins::Word rest = bits - (static_cast<Bins::Word>(lowest_place) << kFractionBits);
  for (int bin = lowest_place / Bins::kPlaces, shift = lowest_place % Bins::kPlaces; rest != 0; ++bin, shift = 0) {
    const auto digit = static_cast<Int>(rest << shift & ((1U << Bins::kPlaces) - 1));
    if (digit != 0) add_digit(bins.words[bin % Bins::kWords], bin, term < 0 ? -digit : digit);
    rest >>= Bins::kPlaces - shift;
  }
}

KS_DEVICE double load_unchanging(const Bins& bins) {
  const double not_finite[] = {__builtin_inf(), -__builtin_inf(), __builtin_nan("")};
  double total = 0;
  for (int k = 0; k < Bins::kWords; ++k) {
    const Bins::Word word = load_unchanging(bins.words[k]);
    total += bin_of(word) == Bins::kNotFinite
                 ? not_finite[k]
                 : __builtin_ldexp(static_cast<double>(sum_of(word)), bin_of(word) * Bins::kPlaces + Bins::kLeastPlace);
  }
  return total;
}

}  // namespace ks::cuda::detail::device
