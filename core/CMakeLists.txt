add_library(quell_core STATIC
  denoise.cpp
  dtype.cpp
  history.cpp
  host_memory.cpp
  image.cpp
  method.cpp
  methods/common.cpp
  parameter.cpp
  recipe.cpp
  regions.cpp
  resolve.cpp
  run.cpp
  self_test.cpp
  solve_loop.cpp
  solver.cpp
  solver_cache.cpp
  stream/cut.cpp
  stream/frame.cpp
  stream/ledger.cpp
  stream/outbox.cpp
  stream/piece.cpp
  stream/read_ahead.cpp
  stream/rehearsal.cpp
  stream/schedule.cpp
  stream/stream_plan.cpp
  stream/workspace.cpp
  transfer.cpp
  values.cpp
)
target_link_libraries(quell_core PUBLIC fmt::fmt Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
target_compile_definitions(quell_core PUBLIC QUELL_VERSION="${PROJECT_VERSION}")

# Noise, samples, metrics and stored recipes.
target_sources(quell_core PRIVATE
  auto_crops.cpp
  auto_lambda.cpp
  auto_probe.cpp
  compare.cpp
  curve.cpp
  despeckle.cpp
  metrics.cpp
  noise_brightness.cpp
  noise_fit.cpp
  noise_level.cpp
  noise_patches.cpp
  noise_plan.cpp
  noise_settings.cpp
  noise_stabiliser.cpp
  noise_treatment.cpp
  recipe_json.cpp
  recipe_text.cpp
  samples.cpp
  samples_noise.cpp
  survey.cpp
)
set_source_files_properties(recipe_json.cpp recipe_text.cpp PROPERTIES COMPILE_OPTIONS -O0)
