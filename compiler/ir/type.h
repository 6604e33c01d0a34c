#pragma once

#include <compare>
#include <cstdint>

namespace ksc::ir {

enum class Scalar : std::uint8_t {
  kUnit,
  kBool,
  kInt,
  kFloat,
  kString,
  kRecord,  // A counted handle to the fields that a forward pass leaves for its reverse pass.
  // Only the elements of a tensor have these. See Note [Narrow elements] in cpu/narrow_elements.cpp.
  kFloat16,
  kBFloat16,
};

// Note [Dense and boxed axes]
//
// There are no tuples, and a tensor is a scalar under some axes. Indexing removes the first axis. An axis is dense,
// stored row-major with the one before it, or boxed: each row then has storage and a size of its own. `Tensor 2 Float`
// is dense. `Vec (Vec Float)` is boxed in signatures, but the builder keeps it dense wherever its rows are known to be
// alike, and boxes it again where it must. So most passes never see how a matrix was spelled.
struct Type {
  static constexpr int kMaxAxes = 63;

  Scalar scalar = Scalar::kUnit;
  std::uint8_t axes = 0;
  bool is_ref = false;      // A tensor that is still being written, and cannot be read.
  bool is_varying = false;  // One scalar for each SIMD lane.
  std::uint64_t boxed = 0;  // Bit k is set if axis k is boxed. Bit 0 never is.

  bool is_tensor() const { return axes > 0; }
  bool is(Scalar kind) const { return axes == 0 && scalar == kind; }
  bool is_dense() const { return boxed == 0; }
  bool is_differentiable() const { return scalar == Scalar::kFloat || scalar == Scalar::kRecord; }
  bool is_narrow() const { return scalar == Scalar::kFloat16 || scalar == Scalar::kBFloat16; }
  bool holds_floats() const { return scalar == Scalar::kFloat || is_narrow(); }
  // Whether a copy of it holds memory alive.
  bool is_counted() const { return is_tensor() || scalar == Scalar::kRecord; }
  // The number of leading axes that are stored together.
  int rank() const { return is_dense() ? axes : __builtin_ctzll(boxed); }

  Type row() const {
    return {scalar, static_cast<std::uint8_t>(axes - 1), is_ref && axes > 1, false, (boxed >> 1) & ~std::uint64_t{1}};
  }
  // What is left under the leading axes that are stored together.
  Type element() const { return rank() > 1 ? row().element() : row(); }
  // What a load gives, and a store takes, where this is stored.
  Type loaded() const { return axes == 0 && is_narrow() ? with_scalar(Scalar::kFloat) : *this; }
  Type stacked(bool dense) const {
    return {scalar, static_cast<std::uint8_t>(axes + 1), false, false, (boxed << 1) | (dense || axes == 0 ? 0 : 2)};
  }
  Type as_ref(bool ref = true) const { return {scalar, axes, ref, is_varying, boxed}; }
  Type as_varying(bool varying = true) const { return {scalar, axes, is_ref, varying, boxed}; }
  Type as_dense() const { return {scalar, axes, is_ref, is_varying, 0}; }
  Type with_scalar(Scalar other) const { return {other, axes, is_ref, is_varying, boxed}; }
  // The densest type that both convert to.
  Type join(Type other) const { return {scalar, axes, is_ref, is_varying, boxed | other.boxed}; }
  bool converts_to(Type other) const { return join(other) == other; }

  friend auto operator<=>(const Type&, const Type&) = default;
};

inline constexpr Type kUnit{Scalar::kUnit};
inline constexpr Type kBool{Scalar::kBool};
inline constexpr Type kInt{Scalar::kInt};
inline constexpr Type kFloat{Scalar::kFloat};
inline constexpr Type kString{Scalar::kString};
inline constexpr Type kRecord{Scalar::kRecord};

}  // namespace ksc::ir
