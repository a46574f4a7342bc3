import { onTestFinished } from 'vitest';

/** Makes dsh take this machine for another system until the test ends. The system calls stay this machine's. */
export function pretendPlatform(value) {
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
}
