// Speaks to a local server. The SDK's transport would not tell why one ended or that it prints noise, and would
// leave its children running, as those of `npx` are.
import { deserializeMessage, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import type { Host } from '../../../contracts/host.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { orNothing } from '../../../util/errors.ts';
import { PipedProgram, quoteLine } from '../../../util/piped-program.ts';
import { expandHome, expandPath, realFolder } from '../../../util/real-path.ts';
import type { LocalConfig } from './config.ts';
import type { LinkListener } from './link.ts';
import { safeVariables } from './program-files.ts';

/** `ending` says why the program ended, if it did so by itself. */
export type ProgramTransport = Transport & { ending?: () => string | undefined };

export function programTransport(
  host: Host,
  config: LocalConfig,
  { log, warn }: LinkListener,
): ProgramTransport {
  const program = new PipedProgram({ onLine: hear, onLog: log, onEnd: () => transport.onclose?.() });
  let wasNoisy = false;

  function hear(line: string): void {
    const message = orNothing(() => deserializeMessage(line));
    if (message) {
      // It has got past whatever it complained of.
      if ('result' in message) program.complaint = '';
      transport.onmessage?.(message);
    } else if (wasNoisy) log(line);
    else warn(`prints text that is not MCP, which is ignored: ${quoteLine(line)}`);
    wasNoisy ||= !message;
  }

  const transport: ProgramTransport = {
    async start() {
      const { command, args, cwd: folder = '.' } = config;
      const cwd = realFolder(expandPath(folder, host.workspace));
      if (!cwd) throw new Error(`its cwd, ${folder}, is not a folder`);
      const env = { ...scrubEnvironment(host), ...safeVariables(config, cwd), ...config.env };
      await program.start(expandHome(command), args, { cwd, env });
    },
    send(message) {
      program.write(serializeMessage(message));
      return Promise.resolve();
    },
    close: () => program.close(),
    ending: () => program.ending,
  };
  return transport;
}
