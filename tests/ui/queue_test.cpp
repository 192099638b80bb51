#include <fstream>

#include "tests/ui/document_fixture.h"

namespace quell::ui {

class QueueTest : public DocumentTest {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(folder / "in");
    settings.recipe.set("lambda", 9.0);
  }
  std::string write(const std::string& name, double gain = 1) {
    return folder.write("in/" + name, noisy_blocks({.sizes = {1, 1, 3, 30, 36}},
                                                   [gain](const Position&) { return gain; }));
  }
  void add(const std::vector<std::string>& paths, bool each_file = false) {
    queue.add(paths, each_file);
    settle();
  }
  void work_through() {
    queue.start(settings);
    wait_until([this] { return !queue.running(); });
  }
  std::string reason_of(int row) const { return queue.rows().at(row).outcome.value().reason; }

  Queue& queue = document.queue();
  QueueSettings settings{.folder = folder / "out"};
};

TEST_F(QueueTest, GoesOnPastABadFileAndSkipsFinishedOnes) {
  write("a.tif");
  std::ofstream(folder / "in/b.tif") << "no image";
  const std::string last = write("c.npy");
  add({folder / "in", last});
  EXPECT_EQ(queue.summary(), "3 to go.");
  work_through();
  EXPECT_EQ(queue.summary(), "2 done, 0 skipped, 1 failed.");
  EXPECT_THAT(reason_of(1), testing::HasSubstr("b.tif"));

  write("b.tif");
  queue.remove({last});
  add({last});
  work_through();
  EXPECT_EQ(queue.summary(), "2 done, 1 skipped, 0 failed.");

  settings.recipe.set("lambda", 20.0);
  work_through();
  EXPECT_THAT(reason_of(0), testing::HasSubstr("other settings; tick Replace"));
  settings.overwrite = true;
  work_through();
  EXPECT_EQ(queue.summary(), "3 done, 0 skipped, 0 failed.");
}

TEST_F(QueueTest, GivesEveryFileTheOpenImagesParameters) {
  document.open({write("dim.tif")});
  add({write("bright.tif", 10)});
  settings.recipe = document.shown_recipe();
  settings.ending = ".nii.gz";
  work_through();

  document.open_queued(queue.rows().at(0));
  settle();
  EXPECT_EQ(document.input()->name, "bright.tif");
  EXPECT_EQ(document.shown_run()->report.recipe, settings.recipe);
  EXPECT_EQ(result_values(), values_in(folder / "out/bright.nii.gz"));
  run();
  EXPECT_EQ(result_values(), values_in(folder / "out/bright.nii.gz"));
}

TEST_F(QueueTest, TakesAFolderOfSlicesAsOneVolumeUnlessTold) {
  const std::string slices = write("scan/");
  queue.add({slices}, false);
  queue.add({slices}, true);
  settle();
  EXPECT_EQ(queue.rows().size(), 1 + 3);
  std::filesystem::create_directory(folder / "empty");
  add({folder / "empty"});
  EXPECT_THAT(queue.remark(), testing::HasSubstr("There is no image"));
}

TEST_F(QueueTest, StopsWithoutLeavingAFile) {
  add({write("a.tif"), write("b.tif")});
  settings.recipe.set("iterations", kEndless);
  queue.start(settings);
  wait_until([this] { return queue.activity().value().fraction.has_value(); });
  queue.remove({queue.rows().at(0).input});
  queue.stop();
  EXPECT_EQ(queue.summary(), "2 to go.");
  EXPECT_FALSE(std::filesystem::exists(folder / "out/a.tif"));
  settings.recipe.set("iterations", 2.0);
  work_through();
  EXPECT_EQ(queue.summary(), "2 done, 0 skipped, 0 failed.");
}

TEST_F(QueueTest, NeverReplacesAnInput) {
  const std::string input = write("a.tif");
  const std::vector<float> values = values_in(input);
  add({input});
  settings.folder = folder / "in";
  settings.overwrite = true;
  work_through();
  EXPECT_THAT(reason_of(0), testing::HasSubstr("another folder for the results"));
  EXPECT_EQ(values_in(input), values);
}

TEST_F(QueueTest, WatchesAFolderAndRedoesAFileThatChanges) {
  settings.watched = folder / "in";
  settings.settle_seconds = 0;
  queue.start(settings);
  write("a.tif");
  wait_until(
      [this] { return queue.summary() == "1 done, 0 skipped, 0 failed. Watching for more."; });
  const std::vector<float> first = values_in(folder / "out/a.tif");
  write("a.tif", 2);
  wait_until([this] { return queue.rows().at(0).replaces_result && queue.rows()[0].outcome; });
  EXPECT_NE(values_in(folder / "out/a.tif"), first);
  EXPECT_TRUE(queue.running());
}

TEST_F(QueueTest, SaysWhyItCannotGoOn) {
  EXPECT_THROW(queue.start({}), UsageError);
  settings.watched = folder / "missing";
  work_through();
  EXPECT_THAT(queue.remark(), testing::HasSubstr("cannot be watched"));

  add({write("a.tif")});
  settings.watched.clear();
  settings.device = "gpu";
  work_through();
  EXPECT_EQ(queue.remark(), StagedDevices::kNoGpu);
  EXPECT_EQ(queue.summary(), "1 to go.");
}

}  // namespace quell::ui
