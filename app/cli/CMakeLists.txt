find_package(CLI11 REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)

add_executable(quell
  command.cpp
  compare.cpp
  compare_picture.cpp
  convert.cpp
  denoise.cpp
  devices.cpp
  info.cpp
  input.cpp
  interrupt.cpp
  job_setup.cpp
  json_output.cpp
  main.cpp
  methods.cpp
  noise_output.cpp
  noise_region.cpp
  output.cpp
  progress_bar.cpp
  recipe_flags.cpp
  sample.cpp
)
quell_build_quickly(quell)
target_link_libraries(quell PRIVATE quell_devices quell_io CLI11::CLI11 nlohmann_json::nlohmann_json
                      opencv_core opencv_imgproc)
