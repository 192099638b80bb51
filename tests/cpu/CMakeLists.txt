quell_test(cpu_tests SOURCES backend_test.cpp LIBRARIES engine_support quell_cpu)
