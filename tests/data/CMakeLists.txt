ksc_add_test(data_test SOURCES json_test.cpp npy_test.cpp value_test.cpp LIBRARIES ksc_data)
