// Asks a local server how much context it really gives the model, and warns when that is too little to work in.
import type { Agent, StepContext } from '../../../contracts/agent.ts';
import type { LocalServer, ModelChoice } from '../../../contracts/llm.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';

/** The prompt, the tools and a few files. */
const ENOUGH_CONTEXT = 32_000;
const PATIENCE_MS = 2000;

const REMEDIES: Record<LocalServer, string> = {
  ollama: 'Ollama drops what does not fit, without a word. Restart it with OLLAMA_CONTEXT_LENGTH=64000.',
  llamacpp: 'Restart llama-server with -c 64000, and with -np 1 if its slots share that.',
  lmstudio: 'Load it again in LM Studio with a context length of 64000.',
  vllm: 'Restart vLLM with --max-model-len 64000.',
};

export default definePlugin({
  name: 'local-models',
  inject: ['llm'],
  apply(ctx) {
    const { llm } = ctx;
    const warnings = new Set<string>();
    /** The last question of each agent. One that came before the model was loaded is put once more. */
    const questions = new WeakMap<Agent, { turn: number; choice: ModelChoice; unloadedAtStep?: number }>();

    /** Says whether the server has yet to load the model. */
    async function ask({ provider, model }: ModelChoice): Promise<boolean> {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      // If the server is away, the request that follows says so.
      const [found] = await llm.refresh(provider, { model, signal }).catch(() => []);
      const { contextWindow, servedBy } = found ?? {};
      if (!servedBy) return false;
      if (contextWindow === undefined) return true;
      const text = `${model} has a context of only ${contextWindow} tokens, which is too small for most tasks. ${REMEDIES[servedBy]}`;
      if (contextWindow < ENOUGH_CONTEXT && !warnings.has(text)) {
        warnings.add(text);
        warnUser(ctx, text);
      }
      return false;
    }

    /** At every turn, since the remedy is to restart the server. */
    async function askIfDue({ agent, turn, step }: StepContext, choice: ModelChoice): Promise<void> {
      const last = questions.get(agent);
      const isRepeat =
        last?.turn === turn && last.choice.provider === choice.provider && last.choice.model === choice.model;
      if (isRepeat && (last.unloadedAtStep ?? step) === step) return;
      const isLocal = llm.providers(choice.provider).some((each) => each.isLocal);
      const isUnloaded = isLocal && (await ask(choice));
      questions.set(agent, { turn, choice, unloadedAtStep: isUnloaded && !isRepeat ? step : undefined });
    }

    // Compaction goes by the answer. This mounts after it, and so listens ahead of it.
    ctx.plugin({
      name: 'local-models-before-compaction',
      inject: ['compaction'],
      apply: (later) =>
        later.on(
          'agent/pre-step',
          async (here, next) => {
            if (here.step <= 2) await askIfDue(here, llm.select(here.agent.session));
            return next();
          },
          { prepend: true },
        ),
    });
    ctx.on('agent/request', async (here, next) => {
      const choice = await next();
      await askIfDue(here, choice);
      return choice;
    });
    ctx.on('agent/turn-stopping', async ({ agent }) => {
      const last = questions.get(agent);
      if (last?.unloadedAtStep !== undefined) await ask(last.choice);
    });
  },
});
