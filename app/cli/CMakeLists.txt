find_package(CLI11 REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)

# What quell and quell-mpi share.
add_library(quell_cli STATIC
  batch.cpp
  batch_report.cpp
  command.cpp
  denoise.cpp
  input.cpp
  interrupt.cpp
  job_setup.cpp
  noise_output.cpp
  noise_region.cpp
  output.cpp
  program.cpp
  progress_bar.cpp
  recipe_flags.cpp
  saved_map.cpp
)
target_link_libraries(quell_cli PUBLIC quell_devices quell_io
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(quell
  compare.cpp
  compare_picture.cpp
  convert.cpp
  devices.cpp
  info.cpp
  json_output.cpp
  main.cpp
  methods.cpp
  sample.cpp
)
target_link_libraries(quell PRIVATE quell_cli nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_library(quell_drawing MODULE drawing.cpp)
set_target_properties(quell_drawing PROPERTIES OUTPUT_NAME drawing PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quell)
target_link_libraries(quell_drawing PRIVATE fmt::fmt opencv_core opencv_imgproc)
add_dependencies(quell quell_drawing)
install(TARGETS quell_drawing LIBRARY DESTINATION lib/quell)
