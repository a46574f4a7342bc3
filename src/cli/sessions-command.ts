// The syntax of `dsh sessions`, which every start declares. What it does loads on use.
import type { Command } from 'commander';
import type { SessionsAction } from './sessions.ts';

export function addSessionsCommand(program: Command, choose: (work: () => Promise<number>) => void): void {
  const parent = program
    .command('sessions')
    .description('list, search, show, export, rename or delete sessions');
  const add = (action: SessionsAction, usage: string, description: string) => {
    const command = parent.command(`${action} ${usage}`);
    return command.description(description).action(() => {
      choose(async () =>
        (await import('./sessions.ts')).sessions(action, command.args, command.optsWithGlobals()),
      );
    });
  };
  const listings = [
    add('list', '', "this folder's sessions, newest first"),
    add('search', '<words...>', 'find sessions by their titles, messages and changed paths'),
  ];
  for (const command of listings) {
    command
      .option('--all', "every folder's sessions")
      .option('--json', 'print a JSON array')
      .option('--limit <n>', 'how many to print (default 50); 0 for all');
  }
  add('show', '[id]', 'print a transcript; the newest by default').option('--json', 'print a JSON object');
  add('export', '[id]', 'print a whole session as a document').option(
    '--format <name>',
    'markdown (default), html or jsonl',
  );
  add('rename', '<id> <title...>', 'give a session another title');
  add('delete', '<id...>', 'delete sessions for good');
}
