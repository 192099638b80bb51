quell_test(noise_tests
  SOURCES metrics_test.cpp samples_test.cpp survey_test.cpp
  LIBRARIES quell_core)
