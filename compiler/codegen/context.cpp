#include "codegen/context.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "support/utf8.h"

namespace ksc::codegen {

using ir::Scalar;

std::string join(const Strings& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    // An escaped `?` can start no trigraph.
    if (c == '"' || c == '\\' || c == '?') literal += '\\';
    literal += c == '\n' ? "\\n" : byte < ' ' || byte > '~' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return literal + '"';
}

std::uint64_t fingerprint(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

void Code::add(std::string_view line) {
  const bool is_namespace =
      line.find("namespace ") != std::string_view::npos && line.find('"') == std::string_view::npos;
  if (line.starts_with('}') && !is_namespace) --level_;
  if (!line.empty() && !line.starts_with('#')) text_.append(2 * level_, ' ');
  text_.append(line).push_back('\n');
  if (line.ends_with('{') && !is_namespace && !line.starts_with("//")) ++level_;
}

std::size_t Code::count_lines() const { return static_cast<std::size_t>(std::ranges::count(text_, '\n')); }

void Code::comment(std::string_view text) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    std::string line = replace_controls(text.substr(start, end - start), ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    // A last backslash, or the trigraph for one, would join the next line to the comment.
    if (line.ends_with('\\') || line.ends_with("?/")) line += '.';
    add(line.empty() ? "//" : line.starts_with(' ') ? "//" + line : "// " + line);
    start = end + 1;
  }
}

std::string Context::name_of(ir::FunctionId function) const {
  std::string name;
  for (const char c : module[function].name) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(c)) != 0 && c > 0;
    if (is_plain || (!name.empty() && name.back() != '_')) name += is_plain ? c : '_';
  }
  return fmt::format("f{}_{}", function.index(), name.substr(0, name.find_last_not_of('_') + 1));
}

std::string Context::tensor_arguments(ir::Type type) {
  return fmt::format("{}, {}", owner_type(type.element()), type.rank());
}

void Context::prebuild(std::string_view runtime_header, const std::string& declaration) {
  include(runtime_header);
  if (options.most_units > 0) instances.emplace(declaration, header(runtime_header));
}

void Context::prebuild(std::string_view runtime_header, std::string_view function, ir::Type type) {
  // Any other scalar would need a second header.
  if (type.scalar != Scalar::kFloat && type.scalar != Scalar::kInt) return include(runtime_header);
  prebuild(runtime_header, fmt::format("decltype({0}<{1}>) {0}<{1}>", function, owner_type(type)));
}

void Context::include_scalar(Scalar scalar) {
  if (scalar == Scalar::kFloat16 || scalar == Scalar::kBFloat16) include("detail/narrow");
  if (scalar == Scalar::kString) headers.insert("<string_view>");
  if (scalar == Scalar::kRecord) include("detail/record");
}

std::string Context::owner_type(ir::Type type) {
  if (type.is_tensor()) return "Array<" + tensor_arguments(type) + ">";
  if (type.is_varying) include("detail/lanes");
  include_scalar(type.scalar);
  switch (type.scalar) {
    case Scalar::kUnit: return "ks::Unit";
    case Scalar::kBool: return type.is_varying ? "Mask" : "bool";
    case Scalar::kInt: return type.is_varying ? "Ints" : "Int";
    case Scalar::kFloat: return type.is_varying ? "Floats" : module.arithmetic.float_bits == 32 ? "float" : "double";
    case Scalar::kFloat16: return "ks::detail::Float16";
    case Scalar::kBFloat16: return "ks::detail::BFloat16";
    case Scalar::kString: return "std::string_view";
    case Scalar::kRecord: return "Record";
  }
  return {};
}

std::string Context::borrower_type(ir::Type type) {
  return type.is_tensor() ? "Span<" + tensor_arguments(type) + ">" : owner_type(type);
}

std::string Context::constant(ir::Value value) {
  if (value.type() == ir::kBool) return value.as_boolean() ? "true" : "false";
  if (value.type() == ir::kInt)
    return value.as_integer() == INT64_MIN ? "INT64_MIN" : std::to_string(value.as_integer());
  if (value.type() == ir::kString)
    return fmt::format("{}({}, {})", owner_type(ir::kString), quote(value.as_string()), value.as_string().size());
  if (value.type() != ir::kFloat) return borrower_type(value.type()) + "()";
  const double number = value.as_number();
  const std::string_view suffix = module.arithmetic.float_bits == 32 ? "f" : "";
  if (std::isnan(number)) return fmt::format("__builtin_nan{}(\"\")", suffix);
  std::string text = suffix.empty() ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
  if (text.find_first_of(".ei") == std::string::npos) text += ".0";
  text = std::isinf(number) ? fmt::format("{}__builtin_inf{}()", number < 0 ? "-" : "", suffix) : text.append(suffix);
  return std::signbit(number) ? "(" + text + ")" : text;
}

std::string Context::record_type(const std::vector<ir::Type>& fields) {
  const auto [entry, is_new] = record_types_.try_emplace(fields, fmt::format("Fields{}", record_types_.size()));
  const std::string& name = entry->second;
  if (!is_new) return name;
  include("detail/record");
  records.line("struct {} {{", name);
  Strings sums;
  for (const ir::Type field : fields) {
    records.line("{} f{};", owner_type(field), sums.size());
    sums.push_back(fmt::format("f{0} + other.f{0}", sums.size()));
  }
  if (std::ranges::all_of(fields, &ir::Type::is_differentiable)) {
    records.line("{0} plus(const {0}& other) const {{ return {{{1}}}; }}", name, join(sums));
  }
  records.add("};");
  return name;
}

std::string Context::add_nest(Nest nest) {
  const auto [entry, is_new] = nest_numbers_.try_emplace(nest.parameters + nest.body.text(), nests.size());
  if (is_new) nests.push_back(std::move(nest));
  return name_of_nest(entry->second);
}

}  // namespace ksc::codegen
