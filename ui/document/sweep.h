#pragma once

#include "ui/document/order.h"
#include "ui/document/picture.h"
#include "ui/document/worker.h"

namespace quell::ui {

enum class SweepKind { lambda, methods };

struct SweepCell {
  Recipe recipe;
  /// Empty until solved.
  Picture picture;
  std::optional<double> psnr;
  /// Why this recipe gives no picture.
  std::string failure;
};

/// One region, solved with several recipes.
class Sweep {
 public:
  Sweep(Mailbox& mailbox, Backends& backends, const std::function<void()>& on_change);

  /// Over lambda, from a quarter to four times the order's; or over every method at its defaults.
  /// The order's guide serves the methods that need one. Throws as resolve() does.
  void start(const Order& order, Plane plane, const Region& region, SweepKind kind);
  void clear();

  const std::vector<SweepCell>& cells() const { return cells_; }
  Plane plane() const { return plane_; }
  const Region& region() const { return region_; }
  bool busy() const { return worker_.busy(); }

 private:
  Backends& backends_;
  std::function<void()> on_change_;
  std::vector<SweepCell> cells_;
  Plane plane_ = Plane::xy;
  Region region_;
  Worker worker_;
};

}  // namespace quell::ui
