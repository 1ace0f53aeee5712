// Nine calls in ten of Vehicle::toll go to a car, which only a profile can tell the compiler.
trait Vehicle {
    fn toll(&self, distance: u32) -> u32;
}

struct Car(u32);
struct Lorry(u32);

impl Vehicle for Car {
    fn toll(&self, distance: u32) -> u32 {
        (distance ^ (distance >> 7)).wrapping_mul(0x1234567).wrapping_add(self.0)
    }
}

impl Vehicle for Lorry {
    fn toll(&self, distance: u32) -> u32 {
        distance.rotate_left(self.0)
    }
}

#[inline(never)]
fn collect(queue: &[Box<dyn Vehicle>]) -> u32 {
    let mut sum = 0;
    for vehicle in queue {
        sum ^= vehicle.toll(sum);
    }
    sum
}

fn main() {
    let mut queue: Vec<Box<dyn Vehicle>> = Vec::new();
    let mut sum = 0u32;
    for place in 0..1000 * std::env::args().count() as u32 {
        queue.push(if place % 10 == 0 { Box::new(Lorry(place)) } else { Box::new(Car(place)) });
    }
    for round in 0..100_000 {
        sum = sum.wrapping_add(collect(&queue[round % 10..]));
    }
    println!("{}", sum);
}
