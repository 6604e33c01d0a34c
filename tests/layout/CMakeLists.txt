add_test(NAME layout COMMAND Python3::Interpreter -B -m unittest test_layout
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
