// Has an agent answer with JSON that fits a schema.
import type { Dispose } from '../kernel/index.ts';
import { UsageError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import type { Agent } from './agent.ts';

export interface Demand {
  /** The answer of the agent's latest turn, if that gave one. */
  value(): Json | undefined;
  dispose: Dispose;
}

export interface StructuredOutput {
  /**
   * From now on the agent's turns end with a valid call to its `structured_output` tool, or else fail with
   * `NO_STRUCTURED_OUTPUT`. Rejects with the `UsageError` `BAD_SCHEMA` for what is not a JSON Schema.
   */
  demand(agent: Agent, schema: unknown): Promise<Demand>;
}

/** For a surface, where a schema is optional. */
export async function demandOutput(agent: Agent, schema: unknown): Promise<Demand | undefined> {
  if (schema === undefined) return undefined;
  const service = agent.ctx.get('structuredOutput');
  if (service) return service.demand(agent, schema);
  throw new UsageError('NO_SERVICE', 'A schema needs the row "structured-output", which is disabled.');
}

declare module './session.ts' {
  interface LogEvents {
    /** An answer that fits the schema. */
    'structured-output/answer': { answer: Json };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    structuredOutput: StructuredOutput;
  }
}
