// Help for the usual slips. A function that returns a bool says whether it had help to give.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "types/builtins.h"

namespace ksc::types {

// Hints search the whole program, so a flood of errors goes without them.
bool wants_hints(const Diagnostics& diagnostics);

bool hint_spelling(Diagnostic& error, const SpellingSuggester& suggester);
// For names that other languages use: `double`, `^`, `len`.
bool hint_foreign_type(Diagnostic& error, std::string_view name);
bool hint_foreign_function(Diagnostic& error, std::string_view name);
// For text that was not meant as a name: `.5`, `x,`, `-x`.
bool hint_accidental_name(Diagnostic& error, std::string_view name);

void hint_conversion(Diagnostic& error, Type expected, Type found);
// Looks for a small change that makes `argument` one that the function `accepts`.
void hint_arguments(Diagnostic& error, Type argument, const std::function<bool(Type)>& accepts);
void hint_operator(Diagnostic& error, std::string_view name, Type argument);
// Lists what `name` takes, given the overloads that take one type each.
void note_overloads(Diagnostic& error, std::string_view name, std::span<const Signature> overloads);

void report_no_field(Diagnostics& diagnostics, Location location, std::string_view field, Type argument);

// The argument as a list of operands: "Float, (Vec Float)".
std::string describe_operands(Type argument);

}  // namespace ksc::types
