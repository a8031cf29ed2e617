// The C++ API: BGR bytes to planar RGB floats in one pass over memory.

#include <reaxis/reaxis.hpp>

#include <iostream>

int main() try {
  constexpr int64_t height = 480, width = 640, pixels = height * width;
  std::vector<uint8_t> image(pixels * 3);
  for (size_t index = 0; index < image.size(); ++index)
    image[index] = uint8_t(index * 7);

  reaxis::Request request(REAXIS_U8, {height, width, 3});
  request.flip({2}).permute({2, 0, 1}).cast(REAXIS_F32).scale(1.0 / 255);
  const reaxis::Plan plan(request);

  std::vector<float> planes(image.size());
  plan(image.data(), planes.data());

  std::cout << request.text() << '\n';
  for (const reaxis::StageInfo &stage : plan.stages())
    std::cout << "  " << stage.problem << "\n  " << stage.schedule << stage.reason << '\n';

  for (int64_t channel = 0; channel < 3; ++channel)
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      if (planes[channel * pixels + pixel] != image[pixel * 3 + 2 - channel] * float(1.0 / 255))
        return 1;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
