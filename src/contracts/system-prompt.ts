// The system prompt holds what never changes in a session, so that providers can cache it. The rest are facts.
import type { Awaitable, Dispose } from '../kernel/index.ts';
import type { Agent } from './agent.ts';

/** It is not read again at each step. To change one, dispose it and register another. */
export interface PromptSection {
  name: string;
  /** Identity is -100, persona 0, and the guidance of tools 100. */
  order: number;
  /** May use `{{model}}`, `{{provider}}` and `{{cwd}}`. */
  text: string;
  /** Replaces all other sections. */
  complete?: boolean;
  /** Takes `text` as it is, for words that the user or a file supplied. */
  literal?: boolean;
}

/** Something that changes, such as the date or the sandbox mode. The model is told whenever it has. */
export interface PromptFact {
  name: string;
  text(agent: Agent): Awaitable<string | undefined>;
}

export interface SystemPrompt {
  section(section: PromptSection): Dispose;
  fact(fact: PromptFact): Dispose;
  assemble(agent: Agent, model: { provider: string; model: string }): string;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    systemPrompt: SystemPrompt;
  }
}
