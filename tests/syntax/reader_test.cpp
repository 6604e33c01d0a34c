#include <cmath>
#include <limits>

#include "support/catch.h"
#include "syntax/decode.h"
#include "syntax/parsed.h"
#include "syntax/size_limits.h"

namespace ksc::syntax {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

template <class Value>
Value literal(const std::string& token) {
  return std::get<Value>(parse_body(token).body<Literal>().value);
}

void check_one_error(const std::string& text, const std::string& expected) {
  const Parsed parsed(text);
  INFO(text.substr(0, 200));
  CHECK_THAT(parsed.messages(), ContainsSubstring(expected));
  CHECK(parsed.diagnostics.errors().size() == 1);
}

TEST_CASE("Every encoding and line ending gives the same text") {
  const std::string clean = "a\n\u00E9\U0001F600\n";
  for (const std::string& bytes : {
           clean,
           "\xEF\xBB\xBF" + clean,
           "a\r\n\u00E9\U0001F600\r"s,
           "\xFF\xFE\x61\0\n\0\xE9\0\x3D\xD8\0\xDE\n\0"s,
           "\xFE\xFF\0\x61\0\r\0\n\0\xE9\xD8\x3D\xDE\0\0\n"s,
           "a\0\n\0\xE9\0\x3D\xD8\0\xDE\n\0"s,
           "\xFF\xFE\0\0\x61\0\0\0\n\0\0\0\xE9\0\0\0\0\xF6\x01\0\n\0\0\0"s,
       }) {
    CHECK(decode(bytes).text == clean);
    CHECK(!decode(bytes).fault);
  }
}

TEST_CASE("Bytes that are not text are reported where they stand") {
  check_one_error("(def f Float () 1.0)\n; caf\xE9 au lait\n", "a.ks:2:6: error: the file is not valid UTF-8");
  for (const std::string& bytes : {"\xC0\x80"s, "\xED\xA0\x80"s, "\xF4\x90\x80\x80"s, "\xE2\x82"s, "\xFF\xFE\0\xDC"s}) {
    CHECK(decode(bytes).fault);
  }
}

TEST_CASE("Unusual spaces separate tokens, and other characters beyond ASCII are part of names") {
  const Parsed parsed("(def\u00A0gr\u00F6\u00DFe\tFloat\u202F(\u03B1\u3000: Float)\uFEFF\u03B1)");
  REQUIRE(parsed.messages().empty());
  CHECK(parsed.def().name.words[0].text == "gr\u00F6\u00DFe");
  CHECK(parsed.body<Variable>().name == "\u03B1");
}

TEST_CASE("Columns count characters") { check_one_error("(def \u03B1\u03B2 Float () 1.)", "a.ks:1:18: error"); }

TEST_CASE("Comments nest, touch tokens, and hide brackets and quotes") {
  const Parsed parsed("#| a #| (\" |# | # |#(def f;(\nFloat#|x|#() x);");
  REQUIRE(parsed.messages().empty());
  CHECK(parsed.body<Variable>().name == "x");
}

TEST_CASE("A declaration keeps the comment lines just above it") {
  CHECK(Parsed("; far\n\n;; one\n  ;   two\n(def f Float () 1.0)").declarations.at(0).comment == "one\n  two");
  CHECK(Parsed("(def f Float () 1.0) ; of f\n(def g Float () 1.0)").declarations.at(1).comment.empty());
}

TEST_CASE("Numbers") {
  CHECK(literal<std::int64_t>("+007") == 7);
  CHECK(literal<std::int64_t>("-0x1F") == -31);
  CHECK(literal<std::int64_t>("0o17") == 15);
  CHECK(literal<std::int64_t>("-9223372036854775808") == std::numeric_limits<std::int64_t>::min());
  CHECK(literal<Real>("2.5E-3").wide == 2.5e-3);
  CHECK(std::signbit(literal<Real>("-0.0").narrow));
  CHECK(std::isinf(literal<Real>("1e200").narrow));
  // Rounding this to 64 bits first would give 1.
  CHECK(literal<Real>("1.00000005960464477539062500000000001").narrow == std::nextafter(1.0F, 2.0F));

  for (const std::string token : {"1.", "1e", "1.5f", "0x", "0x1.5", "0o8", "2x", "1,5", "-1+"}) {
    check_one_error("(def f Float () " + token + ")", "`" + token + "` is not a number");
  }
  check_one_error("(def f Integer () 9223372036854775808)", "does not fit in an Integer");
  check_one_error("(def f Integer () 99999999999999999999999)", "does not fit in an Integer");
}

TEST_CASE("Strings") {
  CHECK(literal<std::string>(R"("\n\t\r\\\"\'")") == "\n\t\r\\\"'");
  CHECK(literal<std::string>(R"("\65\&1\x41\233\0")") == "A1A\u00E9\0"s);
  CHECK(literal<std::string>("\"\u201Cq\u201D; #|\"") == "\u201Cq\u201D; #|");
  for (const std::string escape : {"\\q", "\\x", "\\xD800", "\\1114112", "\\99999999999999999999999"}) {
    check_one_error("(def f String () \"" + escape + "\")", "a.ks:1:19: error: this escape names no character");
  }
}

TEST_CASE("A faulty token or bracket gives one error, where it starts") {
  check_one_error("(def f Float ()\n  (sin 1.0)\n(def g Float () 1.0)", "a.ks:1:1: error: this `(` is never closed");
  check_one_error("(def f Float ()\n  (sin (cos 1.0)\n", "a.ks:2:3: error: this `(` is never closed");
  check_one_error("(def f Float () (sin))\n 1.0))", "a.ks:1:22: note: the declaration already ends here");
  check_one_error("(def f Float () ([grad g) 1.0))", "expected `]`, but found `)`");
  check_one_error("(def f Float () \"a))\n(def g Float () 1.0)", "a.ks:1:17: error: this string is never closed");
  check_one_error("(def f Float () \u201Ca)\u201D)", "curly quote");
  check_one_error("(def f Float () \"a\u201D)", "a curly quote cannot end a string");
  check_one_error("(def f Float () (g \"a\u201D \"b\"))", "a curly quote cannot end a string");
  check_one_error("; \u201D\n(def f Float () \"a)", "on the line where it starts");
  check_one_error("\n#| #| |#", "a.ks:2:1: error: this comment is never closed");
  check_one_error("# note (", "a comment starts with `;`");
  check_one_error("(def f \x1B)", "control character U+001B");
}

TEST_CASE("Each declaration can report its own faulty bracket") {
  CHECK(Parsed("(def f Float () 1.0\n(def g Float () 1.0))\n(def h Float () 1.0").diagnostics.errors().size() == 3);
}

TEST_CASE("Input past the limits is refused") {
  check_one_error(std::string(kMaxBracketDepth + 1, '('), "brackets nest more than 200000 deep");
  check_one_error(std::string(kMaxFileBytes + 1, ' '), "larger than 16 MiB");
  check_one_error("(deftype T (Tensor 17 Float))", "from 1 to 16");
}

TEST_CASE("A message shows the line with the place marked") {
  const Parsed parsed("\n(def f Float ()\t1.)");
  CHECK(parsed.messages() ==
        "a.ks:2:17: error: `1.` is not a number\n"
        "    2 | (def f Float () 1.)\n"
        "      |                 ^^\n"
        "      = help: a Float has digits on both sides of its point: `1.0`\n");
  CHECK_THAT(render(parsed.sources, parsed.diagnostics, Colour::kOn), ContainsSubstring("\033[1;31merror:\033[0m"));
  CHECK(render(parsed.sources, UserError("no room")) == "ksc: error: no room\n");
}

TEST_CASE("A message stays short, and sends no control character to the terminal") {
  const std::string messages = Parsed(std::string(5000, ' ') + "\x1B" + std::string(5000, 'x')).messages();
  CHECK(messages.size() < 500);
  CHECK(messages.find('\x1B') == std::string::npos);
}

}  // namespace
}  // namespace ksc::syntax
