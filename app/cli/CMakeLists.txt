find_package(CLI11 REQUIRED)

add_executable(quell
  command.cpp
  convert.cpp
  info.cpp
  input.cpp
  interrupt.cpp
  main.cpp
  output.cpp
)
quell_build_quickly(quell)
target_link_libraries(quell PRIVATE quell_io CLI11::CLI11 nlohmann_json::nlohmann_json)
