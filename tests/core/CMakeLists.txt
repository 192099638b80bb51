quell_test(noise_tests
  SOURCES metrics_test.cpp samples_test.cpp survey_test.cpp
  LIBRARIES quell_core)

add_library(engine_support STATIC engine.cpp plain_schedule.cpp)
target_compile_options(engine_support PRIVATE -O1)
target_link_libraries(engine_support PUBLIC quell_devices GTest::gtest)

quell_test(engine_tests
  SOURCES cases_test.cpp denoise_test.cpp history_test.cpp properties_test.cpp schedule_test.cpp
          stream_test.cpp
  LIBRARIES engine_support nlohmann_json::nlohmann_json)

quell_test(noise_model_tests
  SOURCES auto_lambda_test.cpp noise_model_test.cpp
  LIBRARIES engine_support)
