function hotLoop(rounds) {
  let state = 1;
  for (let round = 0; round < rounds; ++round) state = (state * 31 + round) % 1000003;
  return state;
}

for (let round = 0; round < 40; ++round) hotLoop(1000000);
console.log(process.pid);
