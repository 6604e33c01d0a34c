// Runs passes over IR that is written out by hand. A test of a pass is named "PASS-NAME: what it shows".
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "evaluate.h"
#include "ir/pass.h"
#include "support/catch.h"

namespace ksc::test {

// The text after the passes, each followed by remove-dead-code and the verifier. On each list of arguments in `calls`,
// the first function must give what it gave before them, or fail a check as it did.
std::string after(std::initializer_list<ir::Pass> passes, const std::string& text, const std::vector<Data>& calls = {});

// What the first function gives, with its derivatives taken. Nothing if a check fails.
Data results_of(const std::string& text, const Data& arguments);

// ad::differentiate as a pass, with the simplify that must come before any other.
bool differentiate(const ir::Unit& unit);

int count(std::string_view text, std::string_view word);
// How many regions of its function enclose the first line that has the word.
int depth_of(std::string_view text, std::string_view word);
// The text with `hole`, which it must have, filled wherever it stands.
std::string with(std::string text, std::string_view hole, std::string_view filling);

inline Datum tensor(std::initializer_list<Datum> rows) { return Datum(Data(rows)); }
// A dense tensor of distinct numbers of both signs, in no order.
Datum sample(std::initializer_list<int> sizes);

}  // namespace ksc::test
