find_package(CLI11 REQUIRED)

add_executable(quell
  command.cpp
  interrupt.cpp
  main.cpp
)
quell_build_quickly(quell)
target_link_libraries(quell PRIVATE quell_core CLI11::CLI11 nlohmann_json::nlohmann_json)
