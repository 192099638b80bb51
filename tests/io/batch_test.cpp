#include "io/jobs/batch.h"

#include "cpu/backend.h"
#include "tests/core/engine.h"

namespace quell::test {
namespace {

namespace fs = std::filesystem;

class SurveyAhead : public testing::Test {
 protected:
  SurveyAhead() { write_input(90, 0.08); }

  void write_input(Index rows, double sigma) const {
    const Image image = noisy_image({.y = rows, .x = 120}, 1, sigma);
    write_result(image, image.info(), {}, {item_.input, {.overwrite = true}});
  }

  Batch batch(const char* name) const {
    return Batch({.job = {.recipe = {"fgp-tv"}}, .folder = folder_.temporary() / name});
  }

  double sigma_in(Batch& batch) const {
    return batch.run(item_, {cpu::make_backend()}).report.noise_sigma.at(0);
  }

  AtomicFile folder_{fs::temp_directory_path() / "quell-batch-test", true,
                     AtomicFile::Kind::folder};
  BatchItem item_{folder_.temporary() / "in.npy", "in"};
};

TEST_F(SurveyAhead, GivesWhatTheRunWouldMeasure) {
  Batch early = batch("early"), plain = batch("plain");
  early.survey_ahead(item_);
  EXPECT_EQ(sigma_in(early), sigma_in(plain));
}

TEST_F(SurveyAhead, IsDroppedWhenTheFileChanges) {
  Batch early = batch("early");
  early.survey_ahead(item_);
  write_input(91, 0.02);
  EXPECT_NEAR(sigma_in(early), 0.02, 0.004);
}

TEST_F(SurveyAhead, LeavesAFaultToTheRun) {
  Batch early = batch("early");
  write_file(item_.input, "no image", true);
  early.survey_ahead(item_);
  EXPECT_EQ(early.run(item_, {cpu::make_backend()}).status, BatchOutcome::Status::failed);
}

}  // namespace
}  // namespace quell::test
