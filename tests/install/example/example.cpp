#include <quell/quell.h>

#include <iostream>
#include <vector>

int main() {
  std::vector<float> image(256 * 256);
  for (float& value : image) value = 100 + std::rand() % 21;
  std::cout << quell::denoise(image.data(), image.data(), {256, 256}, R"({"method": "tgv"})");
}
