#include "ui/document/device_status.h"

namespace quell::ui {

DeviceStatus::DeviceStatus(Mailbox& mailbox, Backends& backends,
                           const std::function<void()>& on_change)
    : backends_(backends),
      worker_(mailbox, on_change, [this](const std::string& failure) { failure_ = failure; }) {}

void DeviceStatus::look() {
  worker_.start("Looking for GPUs", [this](Task& task) {
    task.post([this, gpus = backends_.gpus()] { gpus_ = gpus; });
    task.post([this, cpu = backends_.open("cpu").description()] { cpu_ = cpu; });
  });
}

void DeviceStatus::start_self_test() {
  results_.clear();
  failure_.clear();
  worker_.follow("Testing", [this](Task& task) {
    Backend* gpu = backends_.gpus().gpus.empty() ? nullptr : &backends_.open("gpu");
    task.post([this, results = self_test(backends_.open("cpu"), gpu)] { results_ = results; });
  });
}

}  // namespace quell::ui
