// See host_defines.h. The real one only refuses compilers that nvcc does not support.
#pragma once
