// Prints the Mandelbrot set. With -O2, everything between main and hypot is inlined.
#include <complex>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kColumns = 78;
constexpr int kRows = 24;

}  // namespace

static inline void drawMandelbrot(int iterations) {
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const std::complex<double> point(3.0 * column / kColumns - 2.1, 2.4 * row / kRows - 1.2);
      std::complex<double> orbit = 0;
      int steps = 0;
      while (steps < iterations && std::abs(orbit) < 2) {
        orbit = orbit * orbit + point;
        ++steps;
      }
      std::putchar(steps == iterations ? '#' : ' ');
    }
    std::putchar('\n');
  }
}

int main(int argc, char** argv) {
  const long iterations = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 100000;
  drawMandelbrot(static_cast<int>(iterations));
  return 0;
}
