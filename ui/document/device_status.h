#pragma once

#include "core/self_test.h"
#include "ui/document/order.h"
#include "ui/document/worker.h"

namespace quell::ui {

/// What there is to run on. It is found out on a worker, since starting CUDA takes a second.
class DeviceStatus {
 public:
  DeviceStatus(Mailbox& mailbox, Backends& backends, const std::function<void()>& on_change);

  void look();
  /// Empty until look() has ended.
  const std::optional<GpuList>& gpus() const { return gpus_; }
  const std::string& cpu() const { return cpu_; }

  /// Tests the CPU and, if there is one, the default GPU.
  void start_self_test();
  const std::vector<SelfTestResult>& self_test_results() const { return results_; }
  const std::string& failure() const { return failure_; }
  bool busy() const { return worker_.busy(); }

 private:
  Backends& backends_;
  std::optional<GpuList> gpus_;
  std::string cpu_, failure_;
  std::vector<SelfTestResult> results_;
  Worker worker_;
};

}  // namespace quell::ui
