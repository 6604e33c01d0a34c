// The forms of a program as it is written. Text points into the Sources.
// A part that was malformed has been reported, and leaves a marker that silences follow-on errors.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/source.h"

namespace ksc::syntax {

struct Word {
  std::string_view text;
  Location location;
};

struct TypeExpr {
  enum class Kind : std::uint8_t { kMalformed, kName, kTuple, kRecord, kTensor, kLam, kLinearMap };

  Kind kind = Kind::kMalformed;
  Location location;
  std::string_view name;  // Of a scalar type, a `deftype` or a variable. A tensor's is that of a rank that varies.
  int rank = 0;
  std::vector<TypeExpr> parts;
  std::vector<Word> fields;  // Of a record.
};

// `[fwd [grad [f Float]]]` has the words fwd, grad and f, and a type. In `[f Matrix]` both are words, since only the
// checker knows whether Matrix is a type.
struct Name {
  Location location;
  std::vector<Word> words;  // Never empty.
  std::optional<TypeExpr> type;
};

struct Parameter {
  Word name;
  TypeExpr type;
};

struct Expr;
using ExprPtr = std::unique_ptr<Expr>;

struct Malformed {};
// Both roundings of the digits.
struct Real {
  double wide;
  float narrow;
};
struct Literal {
  std::variant<Real, std::int64_t, bool, std::string> value;
};
struct Variable {
  std::string_view name;
};
struct Tuple {
  std::vector<ExprPtr> parts;
};
struct Call {
  Name callee;
  std::vector<ExprPtr> arguments;
};
struct If {
  ExprPtr condition, then, otherwise;
};
struct Assert {
  ExprPtr condition, body;
};
struct Binding {
  Location pattern;
  std::vector<Word> names;
  bool unpacks = false;
  bool looks_like_two = false;  // As `((a b) (f x))` does.
  ExprPtr value;
};
// A chain of nested `let`s is one Let.
struct Let {
  std::vector<Binding> bindings;
  ExprPtr body;
};
struct Pattern {
  Location location;
  std::string_view name;  // Empty if it takes a tuple apart.
  std::vector<Pattern> parts;
};
struct Lambda {
  Pattern parameter;
  std::optional<TypeExpr> type;
  ExprPtr body;
};
struct Dummy {
  TypeExpr type;
};

struct Expr {
  Location location;
  std::variant<Malformed, Literal, Variable, Tuple, Call, If, Assert, Let, Lambda, Dummy> form;
};

struct Def {
  Name name;
  TypeExpr result;
  std::vector<Parameter> parameters;
  ExprPtr body;
};
struct Edef {
  Name name;
  TypeExpr result, argument;
};
struct Gdef {
  Name name;  // With the derivation as its first word.
};
struct Rule {
  std::vector<Parameter> parameters;
  ExprPtr left, right;
};
struct Deftype {
  Word name;
  TypeExpr type;
};
struct Import {
  std::string path;
};
struct MalformedDeclaration {
  std::string_view function;  // The name that it seems to declare, if any.
};

struct Declaration {
  using Form = std::variant<MalformedDeclaration, Def, Edef, Gdef, Rule, Deftype, Import>;

  Location location;
  std::string comment;  // The comment lines just above it, without their semicolons.
  Form form;
};

}  // namespace ksc::syntax
