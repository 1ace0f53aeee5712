// Starts the system's browsers, with none of their own traffic.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** @param {string} program */
export const pathOfProgram = (program) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, program))
    .find(existsSync);

export async function startChromium() {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: pathOfProgram('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}

// Playwright's `firefox` needs a patched build. Its driver for WebDriver BiDi takes any.
export async function startFirefox() {
  const { default: playwright } = await import('playwright-core');
  return playwright._bidiFirefox.launch({
    executablePath: pathOfProgram('firefox-esr'),
    firefoxUserPrefs: {
      'network.dns.disabled': true,
      'general.smoothScroll': false,
      // A process for each page would take longer than the tests.
      'fission.autostart': false,
      'dom.ipc.processPrelaunch.enabled': false,
    },
  });
}

/** By the names of their programs. */
export const BROWSERS = { chromium: startChromium, 'firefox-esr': startFirefox };
