quell_test(gpu_tests SOURCES devices_test.cpp LIBRARIES quell_devices quell_gpu)
