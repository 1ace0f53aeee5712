// Stands in for the C library's functions, which keep no frame pointer and so hide their caller
// from a frame-pointer recording. Build without optimization.

double hypot(double x, double y) {
  double square = x * x + y * y;
  double root = (1 + square) / 2;
  for (int step = 0; step < 2; ++step) root = (root + square / root) / 2;
  return root;
}

double cabs(double _Complex z) { return hypot(__real__ z, __imag__ z); }
