#include "app/cli/compare_picture.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "app/cli/drawing.h"
#include "app/cli/progress_bar.h"
#include "core/base/error.h"
#include "core/image/sample_cast.h"
#include "io/modules/module.h"

namespace quell::cli {
namespace {

/// The middle slice of the first channel and frame. Unusable values become `blank`.
ComparisonSheet::Side side_of(const Image& result, const Report& report, double blank) {
  const Shape& sizes = result.info().sizes;
  auto slice = read_values<double>(result, {{.z = sizes.z / 2}, {.y = sizes.y, .x = sizes.x}});
  std::ranges::replace_if(slice, [](double value) { return !is_usable(value); }, blank);
  return {std::move(slice),
          fmt::format("compute {}, transfer {}", format_seconds(report.seconds.compute),
                      format_seconds(report.seconds.transfer)),
          &report};
}

}  // namespace

ImageInfo comparison_picture_info() {
  return {
      .sizes = {.c = 3, .y = kSheetHeight, .x = kSheetWidth}, .dtype = DType::uint8, .rgb = true};
}

Image comparison_picture(const Comparison& comparison) {
  void* const module = dlopen((io::module_folder() / "drawing.so").c_str(), RTLD_LAZY);
  void* const draw = module != nullptr ? dlsym(module, "quell_draw_comparison") : nullptr;
  if (draw == nullptr)
    throw Error(fmt::format("A part of Quell could not be loaded: {}.", dlerror()));

  const auto &cpu = comparison.cpu, &gpu = comparison.gpu;
  const double blank = survey(cpu.result)[0].median;
  Image picture(comparison_picture_info());
  reinterpret_cast<decltype(&quell_draw_comparison)>(draw)(
      {{side_of(cpu.result, cpu.report, blank), side_of(gpu.result, gpu.report, blank)},
       static_cast<int>(cpu.result.info().sizes.y),
       fmt::format("{}, speed-up {:.3g}. {}", cpu.report.recipe.method, comparison.speed_up,
                   verdict(comparison))},
      picture.data());
  return picture;
}

}  // namespace quell::cli
