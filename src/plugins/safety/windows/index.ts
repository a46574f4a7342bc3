// The Windows backend: a write-restricted token, in a job object.
import { definePlugin } from '../../../kernel/index.ts';

export default definePlugin({
  name: 'windows-sandbox',
  inject: ['host', 'sandbox'],
  async apply({ host, sandbox }) {
    if (process.platform === 'win32')
      sandbox.registerBackend((await import('./backend.ts')).backendFor(host));
  },
});
