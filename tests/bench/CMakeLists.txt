find_package(CLI11 REQUIRED)

add_executable(quell-bench bench.cpp measurements.cpp)
set_source_files_properties(bench.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(quell-bench PRIVATE quell_devices quell_cpu CLI11::CLI11 nlohmann_json::nlohmann_json)
