// A backend that enforces only part of the policy runs nothing until the user has accepted what is missing.
import { definePlugin } from '../../../kernel/index.ts';
import type { Consent } from './consent.ts';

export default definePlugin({
  name: 'partial-sandbox',
  apply(ctx) {
    let consent: Promise<Consent> | undefined;
    const load = () => (consent ??= import('./consent.ts').then(({ Consent }) => new Consent(ctx)));
    ctx.provide('partialSandbox', {
      isAccepted: async (status) => (await load()).isAccepted(status),
      require: async (status, signal) => (await load()).require(status, signal),
    });
  },
});
