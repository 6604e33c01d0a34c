#include "data/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "data/bytes.h"
#include "data/npy_header.h"
#include "data/numbers.h"
#include "support/error.h"

namespace ksc::data {
namespace {

using types::Type;
using Kind = Type::Kind;
using value::Leaf;
using value::LeafType;
using value::Value;

// The header of the array that holds a leaf, but for its sizes.
NpyHeader header_for(const LeafType& type, int float_bits) {
  if (type.scalar.is(Kind::kString)) throw UserError("a String does not fit in a NumPy file; use JSON");
  NpyHeader header{NpyHeader::Kind::kFloat, static_cast<std::size_t>(float_bits / 8)};
  if (type.scalar.is(Kind::kInteger)) header = {NpyHeader::Kind::kSigned, 8};
  if (type.scalar.is(Kind::kBool)) header = {NpyHeader::Kind::kBool, 1};
  header.shape.resize(type.axes + (type.scalar.is(Kind::kTuple) ? 1 : 0));
  return header;
}

LeafType only_leaf(Type type) {
  const std::vector<LeafType> leaves = value::leaf_types(type);
  if (leaves.size() == 1) return leaves[0];
  throw UserError(
      fmt::format("a .npy file holds one array, but {} needs {}; use .npz or JSON", type.to_string(), leaves.size()));
}

double widen_half(std::uint64_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const double fraction = bits & 0x3ff;
  const double sign = bits >> 15 ? -1 : 1;
  if (exponent == 0x1f) return fraction == 0 ? sign * INFINITY : NAN;
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25));
}

class ArrayReader {
 public:
  ArrayReader(std::string_view bytes, int float_bits) : float_bits_(float_bits) {
    ByteReader reader(bytes);
    header_ = NpyHeader::read(reader);
    items_ = reader.rest();
    const std::size_t axes = header_.shape.size();
    strides_.resize(axes);
    std::size_t stride = header_.item_bytes;
    for (std::size_t step = 0; step < axes; ++step) {
      const std::size_t axis = header_.fortran_order ? step : axes - 1 - step;
      strides_[axis] = stride;
      // Sizes beside a 0 must not overflow either, since they count the empty tensors to be made.
      const std::int64_t size = std::max<std::int64_t>(header_.shape[axis], 1);
      if (__builtin_mul_overflow(stride, size, &stride)) throw UserError("the array's shape overflows");
    }
    const std::size_t wanted = std::ranges::count(header_.shape, 0) > 0 ? 0 : stride;
    if (wanted != items_.size()) {
      throw UserError(fmt::format("an array of shape {} takes {} bytes, but the file holds {}", header_.shape_text(),
                                  wanted, items_.size()));
    }
  }

  Leaf read(const LeafType& type) const {
    const NpyHeader wanted = header_for(type, float_bits_);
    const bool is_of_units = type.scalar.is(Kind::kTuple);
    if (wanted.shape.size() != header_.shape.size() || (is_of_units && header_.shape.back() != 0)) {
      throw UserError(fmt::format("{} needs an array of rank {}{}, but this one has shape {}", type.whole.to_string(),
                                  wanted.shape.size(), is_of_units ? " whose last size is 0" : "",
                                  header_.shape_text()));
    }
    Leaf leaf{header_.shape};
    leaf.sizes.resize(type.axes);
    if (header_.kind == wanted.kind && header_.item_bytes == wanted.item_bytes && !header_.big_endian &&
        !header_.fortran_order) {
      leaf.scalars = items_;
    } else if (!items_.empty()) {
      leaf.scalars.reserve(items_.size() / header_.item_bytes * wanted.item_bytes);
      convert_from(0, 0, type.scalar, leaf.scalars);
    }
    return leaf;
  }

 private:
  void convert_from(std::size_t axis, std::size_t offset, Type scalar, std::string& scalars) const {
    if (axis == strides_.size()) return convert(item_bits(offset), scalar, scalars);
    for (std::int64_t k = 0; k < header_.shape[axis]; ++k, offset += strides_[axis])
      convert_from(axis + 1, offset, scalar, scalars);
  }

  std::uint64_t item_bits(std::size_t offset) const {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < header_.item_bytes; ++i) {
      bits =
          bits << 8 | static_cast<std::uint8_t>(items_[offset + (header_.big_endian ? i : header_.item_bytes - 1 - i)]);
    }
    return bits;
  }

  void convert(std::uint64_t bits, Type type, std::string& scalars) const {
    switch (header_.kind) {
      case NpyHeader::Kind::kFloat:
        if (header_.item_bytes == 2) return convert_number(widen_half(bits), type, scalars);
        if (header_.item_bytes == 4)
          return convert_number<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), type, scalars);
        return convert_number(std::bit_cast<double>(bits), type, scalars);
      case NpyHeader::Kind::kSigned: {
        const std::size_t unused = 64 - 8 * header_.item_bytes;
        return convert_number(static_cast<std::int64_t>(bits << unused) >> unused, type, scalars);
      }
      case NpyHeader::Kind::kUnsigned: return convert_number(bits, type, scalars);
      case NpyHeader::Kind::kBool: return convert_number<std::int64_t>(bits != 0, type, scalars);
    }
    throw InternalError("unknown kind of dtype");
  }

  // Only a Float may round.
  template <class Number>
  void convert_number(Number number, Type type, std::string& scalars) const {
    if (type.is(Kind::kFloat) && float_bits_ == 32) return append_bytes(scalars, static_cast<float>(number));
    if (type.is(Kind::kFloat)) return append_bytes(scalars, static_cast<double>(number));
    if (type.is(Kind::kBool) && (number == 0 || number == 1)) return append_bytes(scalars, number == 1);
    if (type.is(Kind::kInteger)) {
      if (const std::optional<std::int64_t> integer = exact_integer(number)) return append_bytes(scalars, *integer);
    }
    throw UserError(fmt::format("the array holds {}, which is not of type {}", number, type.to_string()));
  }

  int float_bits_;
  NpyHeader header_;
  std::string_view items_;
  std::vector<std::size_t> strides_;  // In bytes.
};

}  // namespace

Leaf read_array(std::string_view bytes, const LeafType& type, int float_bits) {
  return ArrayReader(bytes, float_bits).read(type);
}

std::string write_array(const Leaf& leaf, const LeafType& type, int float_bits) {
  NpyHeader header = header_for(type, float_bits);
  if (!leaf.is_dense) throw UserError("a ragged tensor does not fit in a NumPy file; use JSON");
  std::ranges::copy(leaf.sizes, header.shape.begin());
  return header.write() + leaf.scalars;
}

Value from_npy(std::string_view bytes, Type type, int float_bits) {
  Value value{type, float_bits};
  value.leaves.push_back(ArrayReader(bytes, float_bits).read(only_leaf(type)));
  return value;
}

std::string to_npy(const Value& value) {
  const LeafType type = only_leaf(value.type);
  return write_array(value.leaves[0], type, value.float_bits);
}

}  // namespace ksc::data
