/** A plugin that registers tools, which need only `name` and `execute`. */
export const toolPlugin = (...tools) => ({
  inject: ['tools'],
  apply(ctx) {
    for (const tool of tools)
      ctx.tools.register({ description: 'A test tool.', parameters: { type: 'object' }, ...tool });
  },
});

/** A promise with its `open` function, for holding work at a known point. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}

export const untilAborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
