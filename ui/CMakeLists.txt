find_package(OpenCV REQUIRED COMPONENTS core imgproc)
find_package(Qt6 6.2 REQUIRED COMPONENTS Widgets PrintSupport)
find_package(QCustomPlotQt6 REQUIRED)

# quell_sources(TARGET GROUP files...) compiles the files as one unit, so that the heavy headers
# which they share are read once.
function(quell_sources target group)
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# The state and jobs, without Qt.
add_library(quell_document STATIC)
quell_sources(quell_document pixels
  document/colours.cpp
  document/histogram.cpp
  document/measure.cpp
  document/picture.cpp
  document/sight.cpp
)
quell_sources(quell_document jobs
  document/device_status.cpp
  document/document.cpp
  document/document_input.cpp
  document/document_pictures.cpp
  document/document_runs.cpp
  document/export.cpp
  document/input.cpp
  document/noise_study.cpp
  document/order.cpp
  document/preview.cpp
  document/project.cpp
  document/run_list.cpp
  document/scripts.cpp
  document/solving.cpp
  document/sweep.cpp
  document/view_state.cpp
  document/worker.cpp
)
quell_sources(quell_document files
  document/advice.cpp
  document/browser.cpp
  document/file_solving.cpp
  document/queue.cpp
)
quell_build_quickly(quell_document)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/quell_document.dir/Unity/unity_pixels_cxx.cxx
                            PROPERTIES COMPILE_OPTIONS -O3)
target_link_libraries(quell_document PUBLIC quell_io
                      PRIVATE nlohmann_json::nlohmann_json opencv_core opencv_imgproc)

add_library(quell_widgets STATIC)
quell_sources(quell_widgets view
  common/session.cpp
  common/text.cpp
  common/widgets.cpp
  view/canvas.cpp
  view/panes.cpp
  view/position_sliders.cpp
  view/scene.cpp
  view/sweep_page.cpp
  view/welcome_page.cpp
)
quell_sources(quell_widgets panels
  panels/denoise_panel.cpp
  panels/devices_panel.cpp
  panels/display_panel.cpp
  panels/histogram_view.cpp
  panels/number_row.cpp
  panels/parameter_form.cpp
  panels/runs_panel.cpp
  plots/convergence.cpp
  plots/convergence_panel.cpp
  plots/measure_panel.cpp
  plots/noise_panel.cpp
  plots/plot.cpp
  plots/verdict_panel.cpp
)
quell_sources(quell_widgets window
  window/export_dialog.cpp
  window/exporting.cpp
  window/file_run_dialog.cpp
  window/main_window.cpp
  window/memory_dialog.cpp
  window/menus.cpp
  window/menus_view.cpp
  window/noise_dialog.cpp
  window/open_dialog.cpp
  window/opening.cpp
  window/path_dialog.cpp
  window/status.cpp
  window/theme.cpp
  window/write_dialog.cpp
)
quell_sources(quell_widgets queue
  queue/queue_form.cpp
  queue/queue_model.cpp
  queue/queue_window.cpp
)
quell_build_quickly(quell_widgets)
target_link_libraries(quell_widgets PUBLIC quell_document Qt6::Widgets
                      PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(quell_widgets PRIVATE QCUSTOMPLOT_USE_LIBRARY)
