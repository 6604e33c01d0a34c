#include "data/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "support/error.h"

namespace ksc::data {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kAlignment = 64;
constexpr std::size_t kMostAxes = 64;  // NumPy's own limit.

[[noreturn]] void damaged() { throw UserError("the .npy header is damaged"); }

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The header is the text of a Python dictionary. Gives that text from the key's value on.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t start = dictionary.find(key);
  if (start == std::string_view::npos) damaged();
  const std::string_view rest = skip(dictionary.substr(start + key.size()), "'\" ");
  if (!rest.starts_with(':')) damaged();
  return skip(rest, ": ");
}

void read_dtype(std::string_view text, NpyHeader& header) {
  if (text.starts_with('[')) throw UserError("the array has named fields; save each field as an array of its own");
  text = skip(text, "'\"");
  const std::string_view dtype = text.substr(0, text.find_first_of("'\""));
  const std::string_view code = skip(dtype, "<>|=");
  constexpr std::string_view kCodes[] = {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"};
  if (std::ranges::find(kCodes, code) == std::end(kCodes)) {
    throw UserError(fmt::format(
        "the array's dtype is `{}`, but only bools, integers and floats of up to 64 bits can be read", dtype));
  }
  header.big_endian = dtype.starts_with('>');
  header.kind = static_cast<NpyHeader::Kind>(code[0]);
  header.item_bytes = static_cast<std::size_t>(code[1] - '0');
}

std::vector<std::int64_t> read_shape(std::string_view text) {
  if (!text.starts_with('(')) damaged();
  std::vector<std::int64_t> shape;
  // Python 2 wrote an L after each size.
  for (text = skip(text.substr(1), " "); !text.starts_with(')'); text = skip(text, "L, ")) {
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || size < 0 || shape.size() == kMostAxes) damaged();
    shape.push_back(size);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  }
  return shape;
}

}  // namespace

NpyHeader NpyHeader::read(ByteReader& bytes) {
  if (!bytes.rest().starts_with(kMagic)) throw UserError("not a .npy file; write one with `numpy.save`");
  bytes.take(kMagic.size());
  const int version = bytes.read<std::uint8_t>();
  bytes.take(1);  // The minor version.
  if (version < 1 || version > 3) throw UserError(fmt::format("version {} of the .npy format is not known", version));
  const std::string_view dictionary =
      bytes.take(version == 1 ? bytes.read<std::uint16_t>() : bytes.read<std::uint32_t>());

  NpyHeader header;
  read_dtype(value_of(dictionary, "descr"), header);
  const std::string_view order = value_of(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) damaged();
  header.shape = read_shape(value_of(dictionary, "shape"));
  return header;
}

std::string NpyHeader::write() const {
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': {}, }}", big_endian ? '>' : '<',
                  static_cast<char>(kind), item_bytes, fortran_order ? "True" : "False", shape_text());
  std::string bytes(kMagic);
  bytes += {'\1', '\0'};
  const std::size_t unpadded = bytes.size() + sizeof(std::uint16_t) + dictionary.size() + 1;
  dictionary.append(-unpadded % kAlignment, ' ') += '\n';
  append_bytes(bytes, static_cast<std::uint16_t>(dictionary.size()));
  return bytes + dictionary;
}

std::string NpyHeader::shape_text() const {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace ksc::data
