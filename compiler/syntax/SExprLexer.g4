// Every text has a token sequence: faults are tokens too, so that token_check.cpp can explain them.
lexer grammar SExprLexer;

OPEN_ROUND : '(' ;
CLOSE_ROUND : ')' ;
OPEN_SQUARE : '[' ;
CLOSE_SQUARE : ']' ;

// A name or a number.
ATOM : (ASCII_NAME_CHARACTER | OTHER_NAME_CHARACTER)+ ;
STRING : '"' STRING_PART* '"' ;

SPACE : (ASCII_SPACE | OTHER_SPACE)+ -> skip ;
LINE_COMMENT : ';' ~'\n'* ;
OPEN_COMMENT : '#|' -> pushMode(IN_COMMENT) ;

UNCLOSED_STRING : '"' STRING_PART* '\\'? ;
CURLY_STRING : [\u2018-\u201F] (~[\n"\u2018-\u201F]* ["\u2018-\u201F])? ;
STRAY : . ;

fragment STRING_PART : ~["\\\n] | '\\' ~'\n' ;
fragment ASCII_NAME_CHARACTER : [a-zA-Z0-9_':!$%&*+.,/<=>?@\\^|~\-] ;
// All beyond ASCII but controls, spaces and curly quotes.
fragment OTHER_NAME_CHARACTER
  : ~[\u0000-\u00A0\u1680\u2000-\u200B\u200E\u200F\u2018-\u201F\u2028-\u202F\u205F\u2060\u2066-\u2069\u3000\uFEFF] ;
// U+001A ends a file from DOS.
fragment ASCII_SPACE : [ \t\n\r\f\u000B\u001A] ;
fragment OTHER_SPACE : [\u0085\u00A0\u1680\u2000-\u200B\u200E\u200F\u2028\u2029\u202F\u205F\u2060\u3000\uFEFF] ;

mode IN_COMMENT;

OPEN_INNER_COMMENT : '#|' -> type(OPEN_COMMENT), pushMode(IN_COMMENT) ;
CLOSE_COMMENT : '|#' -> popMode ;
COMMENT_TEXT : (~[#|]+ | .) -> skip ;
