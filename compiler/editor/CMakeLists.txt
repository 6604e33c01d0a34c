ksc_add_stage(editor
  SOURCES analysis.cpp completion.cpp cursor.cpp hover.cpp remarks.cpp symbols.cpp
  DEPENDS support syntax types pipeline)
