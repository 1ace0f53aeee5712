// Tests find lines by the comments at their ends.

#include <complex>

[[gnu::always_inline]] static inline long drawMandelbrot(int size) {
  long iterations = 0;
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const std::complex<double> point(3.0 * x / size - 2, 2.0 * y / size - 1);
      std::complex<double> z;
      for (int left = 100; left > 0; --left, ++iterations) {
        if (std::abs(z) > 2) break;  // calls abs
        z = z * z + point;
      }
    }
  }
  return iterations;
}

int main(int argc, char**) {
  return drawMandelbrot(500 * argc) == 0;  // calls drawMandelbrot
}
