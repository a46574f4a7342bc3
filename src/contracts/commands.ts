// Slash commands. A command reaches the person through `interact`, so it works on every surface.
import type { Awaitable, Dispose, Fiber } from '../kernel/index.ts';
import { DshError, messageOf, UsageError } from '../util/errors.ts';
import type { Agent } from './agent.ts';
import type { Card } from './card.ts';

export interface CommandCall {
  agent: Agent;
  /** What follows the name, trimmed. */
  args: string;
  /** Aborts when the user interrupts or leaves. */
  signal: AbortSignal;
}

export interface Command {
  /** Letters, digits, `_`, `:` and `-`, without the slash. Letter case does not count when it is typed. */
  name: string;
  aliases?: readonly string[];
  description: string;
  /** How help shows its arguments, such as `[focus]`. A command without it refuses any. */
  usage?: string;
  /** It only sends a ready-made task, so a user's own of that name takes its place. */
  replaceable?: boolean;
  /** It only shows something or drives the surface, and so leaves no trace in the log. */
  unlogged?: boolean;
  /**
   * A key that runs it without touching the draft, such as `shift+tab`, `ctrl+t` or `escape escape`. Enter, Tab,
   * Esc, ↑, ↓ and Ctrl+C are taken. While `isActive` says no, the key keeps its usual meaning.
   */
  binding?: { key: string; args?: string; description?: string; isActive?(): boolean };
  /**
   * Lists it in /settings. With `values`, that runs it with the chosen one and saves it as `setting` in the user's
   * config. Without, the command itself chooses and saves.
   */
  preference?: { setting: string; current(agent: Agent): string; values?: readonly string[] };
  /** A character that stands for `/name ` at the start of the input, such as `!`. */
  prefix?: string;
  /** A line under the greeting of a new session. It is asked for just after the first frame. */
  hintAtStart?(): string | undefined;
  /** A few words under the summary of a turn that changed files. */
  hintAfterChanges?: string;
  /** A few words beside a shell command that has been running for a while. */
  hintWhileRunning?: string;
  /** The text that it returns or throws is shown to the user, and never to the model. */
  run(call: CommandCall): Awaitable<string | undefined> | Awaitable<void>;
}

export interface CommandOutcome {
  kind: 'success' | 'error';
  text?: string;
}

export interface Invocation {
  command: Command;
  /** A command's own failure is an outcome. Only a broken log makes this throw. */
  run(signal: AbortSignal): Promise<CommandOutcome>;
}

export interface Commands {
  register(command: Command): Dispose;
  /**
   * Commands that come and go, as with files. A project's file must not pass for `/permissions`, so one whose name
   * is taken is called `kind:name`, unless the other command is `replaceable`.
   */
  discover(kind: string, list: (agent: Agent) => readonly Command[]): Dispose;
  /** What the agent's user can run, sorted by name. */
  list(agent: Agent): Command[];
  /**
   * Gives `undefined` for input that is a message, as one that starts with a path is. Throws `BAD_COMMAND` for
   * an unknown name or unwanted arguments.
   */
  parse(agent: Agent, input: string): Invocation | undefined;
}

/** For a surface that has no /help. Its error lists the commands instead, after `lead`. */
export function parseWithoutHelp(agent: Agent, input: string, lead = 'There are'): Invocation | undefined {
  const commands = agent.ctx.get('commands');
  try {
    return commands?.parse(agent, input);
  } catch (error) {
    const names = commands?.list(agent).map(({ name }) => `/${name}`) ?? [];
    const message = messageOf(error).replace('See /help, or', `${lead} ${names.join(', ')}. Or`);
    throw new UsageError('BAD_COMMAND', message);
  }
}

/** For a command that cannot run beside the agent's work. */
export function requireIdle({ phase, isHeld }: Pick<Agent, 'phase' | 'isHeld'>): void {
  if (phase !== 'idle' || isHeld)
    throw new DshError('AGENT_BUSY', 'dsh is still working. Wait, or press Esc first.');
}

declare module './session.ts' {
  interface LogEvents {
    'command/run': { commandId: string; name: string; args?: string };
    'command/done': { commandId: string } & CommandOutcome;
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    commands: Commands;
  }
  interface BailEvents {
    /** A truer word for the state that /plugins shows, from a plugin that is loaded and cannot serve yet. */
    'plugin/state'(fiber: Fiber): string | undefined;
  }
  interface EmitEvents {
    /** What a running command shows of its work, until it ends. It is not logged. */
    'commands/progress'(agent: Agent, card: Card): void;
  }
}
