#pragma once

#include "tests/ui/driver.h"

namespace quell::ui {

/// CTest runs each slot that stands on a line of its own as one test.
class WindowTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { start(false); }
  void cleanup() { user_.reset(); }

  // opening_test.cpp
  void offers_samples_with_their_reference();
  void opens_dropped_files_folders_and_recent_ones();
  void shows_every_kind_of_image_in_every_view();
  void asks_for_a_data_set();
  void asks_for_a_raw_layout_until_it_fits();
  void changes_axes_and_spacing();
  void adds_noise_and_takes_it_back();
  void shows_names_as_plain_text();
  void writes_micrometres_with_their_symbol();

  // viewing_test.cpp
  void compares_by_split_sides_peek_and_residual();
  void zooms_at_the_pointer_and_pans();
  void steps_through_slices_frames_and_channels();
  void links_three_planes_at_true_aspect();
  void shows_a_patient_upright();
  void compares_with_the_guide_in_its_own_levels();
  void sets_levels_and_colours_by_channel();
  void keeps_levels_across_a_bright_slice();
  void measures_points_lines_and_regions();
  void fits_a_small_screen();

  // tuning_test.cpp
  void builds_a_form_for_every_method();
  void previews_as_the_slider_moves();
  void explains_wrong_values();
  void runs_with_the_value_being_typed();
  void asks_for_a_guide();
  void plots_and_compares_runs();
  void cancels_with_escape();
  void survives_a_back_end_that_throws();
  void sweeps_and_adopts();
  void compares_devices();
  void says_why_there_is_no_gpu();

  // noise_test.cpp
  void finds_lambda_and_shows_the_risk();
  void measures_noise_in_a_drawn_region();
  void fits_photon_noise_and_despeckles();

  // keeping_test.cpp
  void exports_eight_bits_as_eight_bits();
  void exports_in_every_format();
  void saves_pictures_plots_history_and_recipe();
  void copies_a_command_that_gives_the_same_file();
  void copies_python_that_gives_the_same_values();
  void reopens_a_project();
  void asks_before_opening_another_file_mid_run();
  void asks_before_closing_mid_run();
  void remembers_layout_and_settings();

  // large_test.cpp
  void browses_a_volume_on_disk();
  void streams_a_run_after_showing_its_plan();
  void resumes_a_run_in_another_window();
  void replays_a_recipe_after_preferences_changed();

  // queue_window_test.cpp
  void works_through_dropped_files();
  void watches_a_folder_and_asks_before_closing();

  // restless_test.cpp
  void survives_a_restless_user();

  // gpu_test.cpp
  void runs_on_a_real_gpu();

 private:
  /// A new window, whose settings are fresh unless `remembering`.
  void start(bool with_gpu, bool remembering = false);
  /// Returns the file's path.
  std::string open_blocks(const ImageInfo& info, const std::string& name = "blocks.tif");
  void start_endless_run();
  /// Through the Settings menu.
  void limit_memory(double gigabytes);

  Document& document() { return user_->document; }
  const ViewState& view() { return document().view(); }

  ScratchFolder folder_;
  std::shared_ptr<StagedDevices> devices_;
  std::unique_ptr<Driver> user_;
};

}  // namespace quell::ui
