// Splits an image of any height into colour planes and joins them again, with kernels that were
// compiled when this program was built. It links nothing of Reaxis.

#include "to_planar.h"

#include <stdio.h>
#include <string.h>

enum { height = 48, width = 64, channels = 3 };

int main(void) {
  if (!to_planar_supported()) {
    fputs("these kernels were exported for a newer CPU\n", stderr);
    return 1;
  }

  static uint8_t image[height][width][channels], planes[channels][height][width];
  static uint8_t restored[height][width][channels];
  for (int index = 0; index < height * width * channels; ++index)
    ((uint8_t *)image)[index] = (uint8_t)(index % 251);

  to_planar(image, planes, height);
  to_planar_inverse(planes, restored, height);

  const int right = planes[2][5][7] == image[5][7][2] && memcmp(image, restored, sizeof image) == 0;
  puts(right ? "split and restored" : "wrong");
  return !right;
}
