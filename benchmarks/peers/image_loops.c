// The two image jobs of images.py, as one would write them by hand.

#include <stddef.h>
#include <stdint.h>

void letterbox(const uint8_t *restrict bgra, float *restrict planes) {
  const size_t height = 480, side = 640, border = 80;
  for (size_t channel = 0; channel < 3; ++channel) {
    float *plane = planes + channel * side * side;
    for (size_t index = 0; index < border * side; ++index)
      plane[index] = plane[(border + height) * side + index] = 114.0F / 255;
  }
  for (size_t pixel = 0; pixel < height * side; ++pixel)
    for (size_t channel = 0; channel < 3; ++channel)
      planes[(channel * side + border) * side + pixel] = (float)bgra[4 * pixel + 2 - channel] / 255;
}

void crop(const uint8_t *restrict rgb, float *restrict planes) {
  const size_t width = 256, side = 224, margin = 16;
  const float mean[] = {0.485F, 0.456F, 0.406F}, deviation[] = {0.229F, 0.224F, 0.225F};
  for (size_t row = 0; row < side; ++row) {
    const uint8_t *pixels = rgb + 3 * ((row + margin) * width + margin);
    for (size_t column = 0; column < side; ++column)
      for (size_t channel = 0; channel < 3; ++channel)
        planes[(channel * side + row) * side + column] =
            ((float)pixels[3 * column + channel] / 255 - mean[channel]) / deviation[channel];
  }
}
