#include "types/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "support/word_list.h"
#include "syntax/load.h"

namespace ksc::types {
namespace {

constexpr std::size_t kMaxErrorsWithHints = 50;
constexpr std::size_t kMaxOverloadsShown = 12;
constexpr std::size_t kMaxOperandsTried = 16;
constexpr std::size_t kMaxOperandsReordered = 4;

struct Synonyms {
  std::string_view ours;
  std::string_view foreign;  // Each word has a space on both sides.
};

constexpr auto kTypeSynonyms = std::to_array<Synonyms>({
    {"Float", " Double double Real real Number Float32 Float64 f32 f64 "},
    {"Integer", " Int int Long long Nat Int32 Int64 i32 i64 "},
    {"Bool", " Boolean boolean "},
    {"String", " Str str Text "},
    {"(Vec Float)", " Vector Array List "},
    {"(Tensor 2 Float)", " Matrix Mat "},
    {"(Tuple)", " Unit Void void "},
});

constexpr auto kFunctionSynonyms = std::to_array<Synonyms>({
    {"+", " plus "},
    {"-", " \u2212 minus subtract "},
    {"*", " \u00D7 times multiply "},
    {"/", " \u00F7 divide "},
    {"mod", " % rem "},
    {"pow", " ^ ** expt power "},
    {"<=", " \u2264 le "},
    {">=", " \u2265 ge "},
    {"==", " = equal "},
    {"!=", " /= <> \u2260 neq "},
    {"&&", " & "},
    {"||", " | "},
    {"not", " ! "},
    {"log", " ln "},
    {"matmul", " @ "},
    {"size", " len length "},
    {"index", " nth at "},
    {"get$1$2", " fst first get "},
    {"get$2$2", " snd second "},
    {"fold", " foldl "},
    {"iterate", " for loop "},
    {"call", " apply funcall "},
    {"lam", " lambda fn \\ \u03BB "},
    {"let", " let* "},
    {"tuple", " Tuple "},
    {"to_float", " float "},
    {"to_integer", " int trunc "},
    {"Vec_init", " vec vector list array "},
});

bool hint_synonym(Diagnostic& error, std::string_view name, std::span<const Synonyms> table) {
  for (const auto& [ours, foreign] : table) {
    if (!lists_word(foreign, name)) continue;
    error.help(fmt::format("in Knossos it is `{}`", ours));
    return true;
  }
  return false;
}

bool hint_reordering(Diagnostic& error, std::span<const Type> operands, const std::function<bool(Type)>& accepts) {
  if (operands.size() > kMaxOperandsReordered) return false;
  std::vector<std::size_t> order(operands.size());
  std::iota(order.begin(), order.end(), 0);
  while (std::next_permutation(order.begin(), order.end())) {
    std::vector<Type> reordered;
    for (const std::size_t i : order) reordered.push_back(operands[i]);
    if (const Type argument = Type::tuple(reordered); accepts(argument)) {
      error.help(fmt::format("the arguments go in another order: {}", describe_operands(argument)));
      return true;
    }
  }
  return false;
}

Type other_number(Type type) {
  if (type == Type::integer()) return Type::floating();
  return type == Type::floating() ? Type::integer() : Type();
}

// Tries to convert one operand from `from` to the other type of number.
bool hint_conversion_from(Type from, Diagnostic& error, std::span<const Type> operands,
                          const std::function<bool(Type)>& accepts) {
  for (std::size_t i = 0; i < std::min(operands.size(), kMaxOperandsTried); ++i) {
    if (operands[i] != from) continue;
    std::vector<Type> converted(operands.begin(), operands.end());
    converted[i] = other_number(from);
    if (accepts(Type::tuple(converted))) {
      error.note(fmt::format("the call would fit if argument {} were {}", i + 1, converted[i].to_string()));
      hint_conversion(error, converted[i], from);
      return true;
    }
  }
  return false;
}

}  // namespace

bool wants_hints(const Diagnostics& diagnostics) { return diagnostics.errors().size() <= kMaxErrorsWithHints; }

bool hint_spelling(Diagnostic& error, const SpellingSuggester& suggester) {
  const auto& best = suggester.best();
  if (best) error.help(fmt::format("did you mean `{}`?", *best));
  return best.has_value();
}

bool hint_foreign_type(Diagnostic& error, std::string_view name) { return hint_synonym(error, name, kTypeSynonyms); }

bool hint_foreign_function(Diagnostic& error, std::string_view name) {
  const std::optional<std::string_view> library = syntax::find_library_of(name);
  if (library) error.help(fmt::format("it comes with (import \"{}\")", *library));
  return library || hint_synonym(error, name, kFunctionSynonyms);
}

bool hint_accidental_name(Diagnostic& error, std::string_view name) {
  const std::size_t point = name.starts_with('-') ? 1 : 0;
  if (name.size() > point + 1 && name[point] == '.' && name[point + 1] >= '0' && name[point + 1] <= '9') {
    error.help(fmt::format("a Float has digits on both sides of its point: `{}0{}`", name.substr(0, point),
                           name.substr(point)));
  } else if (name.starts_with("\u2212") || name.starts_with("\u2013") || name.starts_with("\u2014")) {
    error.help("this starts with a typographic dash; the minus sign is the ASCII `-`");
  } else if (name.size() > 1 && name.starts_with('-')) {
    error.help(fmt::format("negation is a call: (neg {})", name.substr(1)));
  } else if (const std::size_t dot = name.rfind('.');
             dot != std::string_view::npos && dot > 0 && dot + 1 < name.size()) {
    error.help(fmt::format("a field is read by a call: ({} {})", name.substr(dot), name.substr(0, dot)));
  } else if (name.ends_with(',')) {
    error.help("spaces separate arguments, not commas");
  } else if (name.starts_with('\'')) {
    error.help("a string has double quotes");
  } else {
    return false;
  }
  return true;
}

void hint_conversion(Diagnostic& error, Type expected, Type found) {
  if (found.is_tangent_record() && found == expected.tangent()) {
    error.help(fmt::format("not every field of {} is its own tangent, so that of the record is written {}",
                           expected.to_string(), as_spelled(found).to_string()));
  } else if (expected.is_record() && found.is_plain_tuple() && is_same_tangent(expected, found)) {
    error.help(fmt::format("a tuple is not a record; make one by ({} ...)", expected.name()));
  }
  if (expected != other_number(found)) return;
  error.help(expected == Type::floating()
                 ? "nothing converts implicitly: write a Float as `2.0`, or convert with (to_float n)"
                 : "nothing converts implicitly: write an Integer as `2`, or convert with (to_integer x)");
}

void hint_arguments(Diagnostic& error, Type argument, const std::function<bool(Type)>& accepts) {
  if (argument.holds(Type::Kind::kOpaque)) error.note("the record of a generated pass can only be passed on");
  if (!argument.is_plain_tuple()) {
    const Type other = other_number(argument);
    if (!other.is(Type::Kind::kError) && accepts(other)) hint_conversion(error, other, argument);
    return;
  }
  const auto operands = argument.parts();
  if (hint_conversion_from(Type::integer(), error, operands, accepts)) return;
  if (hint_reordering(error, operands, accepts)) return;
  if (hint_conversion_from(Type::floating(), error, operands, accepts)) return;
  if (operands.size() > 2 && accepts(Type::tuple({operands[0], operands[1]}))) {
    error.help("it takes two arguments; to combine more, nest the calls");
  }
}

void hint_operator(Diagnostic& error, std::string_view name, Type argument) {
  const auto operands = argument.parts();
  if ((name != "+" && name != "-" && name != "*" && name != "/") || !argument.is_plain_tuple()) return;
  const auto is_compound = [](Type type) {
    return type.is(Type::Kind::kTuple) || (type.is(Type::Kind::kTensor) && !type.element().parts().empty());
  };
  if (std::ranges::any_of(operands, is_compound)) {
    error.help("tuples, records and tensors of tensors are added by `ts_add`, and scaled by `ts_scale`");
  } else if (name == "*" && operands.size() == 2 && operands[0].rank() == 2 && operands[1].rank() == 1) {
    error.help("`*` goes element by element; a matrix times a vector is `mul`, and times a matrix `matmul`");
  }
}

void note_overloads(Diagnostic& error, std::string_view name, std::span<const Signature> overloads) {
  std::vector<std::string> lines;
  for (const Signature& overload : overloads.first(std::min(overloads.size(), kMaxOverloadsShown))) {
    lines.push_back(describe_operands(overload.argument));
  }
  if (overloads.size() > lines.size()) lines.push_back(fmt::format("and {} more", overloads.size() - lines.size()));
  const GenericBuiltin* generic = find_generic_builtin(name);
  if (generic != nullptr) lines.emplace_back(generic->usage);
  if (const auto selector = parse_selector(name)) {
    const bool is_valid = selector->part >= 1 && selector->part <= selector->count;
    lines.push_back(is_valid ? fmt::format("a tuple of {} parts", selector->count)
                             : "nothing: get$i$n is part i of n, counted from 1");
  }

  std::string text = fmt::format("`{}` takes{}", name, lines.size() > 1 ? " one of" : "");
  for (const std::string& line : lines) text += (lines.size() > 1 ? "\n" : " ") + line;
  error.note(text);
  if (generic != nullptr && generic->usage.find("Ix") != std::string_view::npos) {
    error.note("Ix is Integer for a Vec, and a tuple of N Integers for a (Tensor N T)");
  }
}

void report_no_field(Diagnostics& diagnostics, Location location, std::string_view field, Type argument) {
  Diagnostic& error = diagnostics.error(location, fmt::format("{} has no field `{}`", argument.to_string(), field));
  if (!argument.is_record()) {
    error.help("only a record has fields");
    return;
  }
  SpellingSuggester suggester(field);
  std::string all;
  for (const std::string& each : argument.fields()) {
    suggester.consider(each);
    all += (all.empty() ? "" : ", ") + each;
  }
  if (!hint_spelling(error, suggester)) error.note("its fields are " + all);
}

std::string describe_operands(Type argument) {
  if (argument == Type::tuple({})) return "no arguments";
  const auto operands = argument.parts();
  if (!argument.is_plain_tuple() || operands.size() == 1 || operands.size() > kMaxOperandsTried)
    return argument.to_string();
  std::string text;
  for (const Type operand : operands)
    text += (text.empty() ? "" : ", ") + (operand == Type::lam(Type(), Type()) ? "a `lam`" : operand.to_string());
  return text;
}

}  // namespace ksc::types
