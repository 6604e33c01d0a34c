include(Antlr)
ksc_add_grammar(ksc_grammar NAMESPACE ksc_grammar GRAMMARS SExprLexer.g4 SExprParser.g4)

# The prelude becomes the rows of a table in load.cpp. Editing one of its files reruns this.
file(GLOB prelude_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/prelude/*.ks")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude_files})
set(prelude_rows "")
foreach(path IN LISTS prelude_files)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" text)
  string(APPEND prelude_rows "{\"${name}\", R\"prelude(${text})prelude\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/prelude_files.inc CONTENT "@prelude_rows@" @ONLY)

ksc_add_stage(syntax
  SOURCES decode.cpp draft.cpp form_messages.cpp literal.cpp load.cpp parse_declaration.cpp parse_expression.cpp
          parse_name.cpp parse_type.cpp read.cpp roles.cpp token_check.cpp
  DEPENDS support)
target_link_libraries(ksc_syntax PRIVATE ksc_grammar)
