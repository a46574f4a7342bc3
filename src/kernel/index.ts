export { audit, type Finding } from './audit.ts';
export type { Context } from './context.ts';
export type * from './declarations.ts';
export type { Dispose, Disposer, Effect } from './effects.ts';
export type { Fiber, FiberState, MountOptions } from './fiber.ts';
export { Kernel } from './kernel.ts';
export { definePlugin, isPlugin, type ObjectPlugin, type Plugin } from './plugin.ts';
export { Scope, ScopedRegistry } from './scope.ts';
export { perCaller } from './services.ts';
