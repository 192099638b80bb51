quell_test(gpu_tests
  SOURCES devices_test.cpp measuring_test.cpp
  LIBRARIES engine_support quell_gpu)
