// Loads a profile into the Firefox Profiler's command line, and prints the stack of each sample.
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const program = fileURLToPath(new URL('../node_modules/.bin/profiler-cli', import.meta.url));
const run = (...words) => spawnSync(program, words, { encoding: 'utf8' });

// On a busy machine `load` gives up on its daemon, which starts all the same.
async function ask(...words) {
  for (let tries = 0; tries < 100; ++tries) {
    const answer = run(...words, '--json');
    if (answer.status === 0) return JSON.parse(answer.stdout);
    await sleep(200);
  }
  throw new Error(`profiler-cli does not answer ${words.join(' ')}`);
}

function printSamples(node, callers) {
  const stack = [...callers, node.name];
  for (let count = 0; count < node.selfSamples; ++count) console.log(stack.join(';'));
  for (const child of node.children) printSamples(child, stack);
}

run('load', process.argv[2]);
try {
  for (const { threadHandle } of (await ask('thread', 'list')).threads) {
    const thread = await ask('thread', 'samples-top-down', '--thread', threadHandle);
    for (const root of thread.regularCallTree.children) {
      printSamples(root, [thread.friendlyThreadName]);
    }
  }
} finally {
  run('stop', '--all');
}
