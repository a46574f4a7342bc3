// `dsh` itself: the interactive session.
import * as v from 'valibot';
import { definePlugin, perCaller } from '../../../kernel/index.ts';
import { Desk } from './desk.ts';
import { run } from './run.ts';

const Config = v.strictObject({
  theme: v.optional(v.string(), 'auto'),
  notifications: v.optional(v.picklist(['auto', 'osc9', 'bell', 'off']), 'auto'),
  vim: v.optional(v.boolean(), false),
  language: v.optional(v.picklist(['auto', 'en', 'zh']), 'auto'),
  screenReader: v.optional(v.boolean(), false),
});
export type Config = v.InferOutput<typeof Config>;

export default definePlugin({
  name: 'tui',
  Config,
  apply(ctx, config) {
    // `interact` comes first and needs nothing, so that plugins find it while they load.
    const desk = new Desk();
    ctx.provide(
      'interact',
      perCaller((caller) => desk.interactFor(caller)),
    );
    ctx.plugin({
      name: 'tui-run',
      inject: ['host', 'agents', 'sessions', 'sessionStore', 'llm', 'commands'],
      apply: (own) =>
        own.provide('surface', { needsTerminal: true, run: (launch) => run(own, desk, config, launch) }),
    });
  },
});
