// Usage: tolls VEHICLES. A program whose best optimization follows from how it is written. Nine
// vehicles in ten are cars, though the lorries take longer. checksum() is too large to be inlined
// without a profile, and has one hot call and one that never runs.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CALLED __attribute__((noinline))
#define STIR(n) value = (value ^ (value >> (n))) * (2654435761U + (n)) + seed
#define STIR_4(n) STIR(n), STIR((n) + 1), STIR((n) + 2), STIR((n) + 3)

unsigned seed = 7;
volatile unsigned axles = 64;
char plate[16] = "B 1234";

unsigned checksum(unsigned value) {  // checksum starts
  STIR_4(1), STIR_4(5), STIR_4(9);
  STIR_4(13), STIR_4(17), STIR_4(21);
  return value;
}

static inline unsigned rounded(unsigned toll) {  // rounded starts
  if (toll % 4 == 0) seed += axles;              // a part of the rounds
  return toll + seed;
}

struct Vehicle {
  virtual unsigned toll(unsigned distance) const = 0;
};

struct Car : Vehicle {
  unsigned toll(unsigned value) const override {
    STIR_4(3);
    return value;
  }
};

struct Lorry : Vehicle {
  unsigned toll(unsigned value) const override {
    const unsigned count = axles;
    for (unsigned axle = 0; axle < count; ++axle) STIR(5);  // unrolled
    return value;
  }
};

CALLED void inspect(unsigned vehicle) {
  if (vehicle % 500 == 0) throw vehicle;
}

CALLED unsigned collect(const Vehicle* const* queue, unsigned vehicles) {  // collect starts
  unsigned sum = 0;
  for (unsigned vehicle = 0; vehicle < vehicles; ++vehicle) {
    sum += queue[vehicle % 10]->toll(vehicle);  // indirect call
    sum ^= checksum(sum);                       // hot call
    sum += rounded(vehicle);                    // inlined call
    if (axles == 0) sum += checksum(vehicle);   // cold call
  }
  return sum;
}

CALLED unsigned register_plate(unsigned vehicle) {  // register_plate starts
#ifdef __x86_64__
  char copy[sizeof plate];
  void* to = copy;
  const void* from = plate;
  unsigned long size = sizeof plate;
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");  // repeated
#endif
  return vehicle + std::strlen(plate);  // through the PLT
}

int main(int, char** argv) {
  const Car car;
  const Lorry lorry;
  const Vehicle* queue[10];
  for (unsigned place = 0; place < 10; ++place)
    queue[place] = place == axles % 10 ? static_cast<const Vehicle*>(&lorry) : &car;
  const unsigned vehicles = std::atoi(argv[1]);
  unsigned sum = collect(queue, vehicles);
  for (unsigned vehicle = 1; vehicle <= 1000 && vehicle <= vehicles; ++vehicle) {
    try {
      inspect(vehicle);
      sum += register_plate(vehicle);
    } catch (unsigned stopped) {
      sum -= stopped;
    }
  }
  std::printf("%u\n", sum);
}
