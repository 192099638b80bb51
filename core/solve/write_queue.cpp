#include "core/solve/write_queue.h"

#include <algorithm>

namespace quell {

WriteQueue::WriteQueue(Index capacity) : capacity_(capacity) {
  if (capacity > 0) thread_ = std::jthread([this] { work(); });
}

WriteQueue::~WriteQueue() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

WriteQueue::Buffer WriteQueue::take_buffer(Index size) {
  std::unique_lock lock(mutex_);
  for (;; changed_.wait(lock)) {
    if (failure_) std::rethrow_exception(failure_);
    const auto fitting =
        std::ranges::find_if(spare_, [&](const Buffer& each) { return each.size >= size; });
    if (fitting != spare_.end()) {
      Buffer buffer = std::move(*fitting);
      spare_.erase(fitting);
      return buffer;
    }
    for (; allocated_ + size > capacity_ && !spare_.empty(); spare_.pop_back())
      allocated_ -= spare_.back().size;
    if (allocated_ + size <= capacity_ || tasks_.empty()) break;
  }
  allocated_ += size;
  return {.size = size};
}

std::byte* WriteQueue::Buffer::in_host_memory() {
  if (!on_host) on_host = allocate_host(size);
  return on_host.get();
}

DeviceBuffer& WriteQueue::Buffer::in_memory_of(Backend& device) {
  if (!on_device) on_device = device.make_buffer(size);
  return *on_device;
}

void WriteQueue::send(Sink& sink, const Region& region,
                      const std::function<void(std::byte*)>& fill) {
  Buffer buffer = take_buffer(region.size.count() * size_of(sink.info().dtype));
  std::byte* const samples = buffer.in_host_memory();
  fill(samples);
  post({[&sink, region, samples] { sink.write(region, samples); }, std::move(buffer)});
}

void WriteQueue::send_from(Backend& device, Sink& sink, const Region& region,
                           const std::function<void(std::byte*)>& fill) {
  const Index bytes = region.size.count() * size_of(sink.info().dtype);
  Buffer buffer = take_buffer(bytes);
  DeviceBuffer& filled = buffer.in_memory_of(device);
  fill(filled.bytes());
  auto fetch_and_write = [&sink, &filled, region, bytes, samples = buffer.in_host_memory()] {
    filled.download(samples, bytes);
    sink.write(region, samples);
  };
  post({std::move(fetch_and_write), std::move(buffer)});
}

void WriteQueue::send_on(Backend& device, Index bytes, const std::function<void(std::byte*)>& fill,
                         std::function<void(std::byte*)> take) {
  Buffer buffer = take_buffer(bytes);
  std::byte* const samples = buffer.in_memory_of(device).bytes();
  fill(samples);
  post({[take = std::move(take), samples] { take(samples); }, std::move(buffer)});
}

void WriteQueue::post(Task task) {
  if (capacity_ == 0) {
    task.action();
    if (task.buffer.size > 0) spare_.push_back(std::move(task.buffer));
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  tasks_.push_back(std::move(task));
  changed_.notify_all();
}

void WriteQueue::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return tasks_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
}

void WriteQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return is_closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    Task& task = tasks_.front();
    std::exception_ptr failure = failure_;
    lock.unlock();
    try {
      if (!failure) task.action();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    if (task.buffer.size > 0) spare_.push_back(std::move(task.buffer));
    tasks_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace quell
